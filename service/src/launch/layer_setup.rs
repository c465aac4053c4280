//! Switching the layer on for one launch, with nothing installed.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use tempfile::TempDir;
use vkwarm_cache_format::Folder;
use vkwarm_coordinator::workers::Width;
use vkwarm_platform::{lock, temporary};
use vkwarm_protocol::launch::{LAYER_LIBRARY, MANIFEST_NAME, Settings, manifest};
use vkwarm_store::{Cache, Context, Startup};

use super::loader_rules::{self, MANIFESTS};
use crate::{
    error::{Error, Result},
    steam,
};

/// The file name of the layer's manifest.
pub const MANIFEST: &str = MANIFEST_NAME;
/// The same for 32-bit programs.
pub const BITS32_MANIFEST: &str = "vkwarm-i686.json";

/// The layer's library is not beside this executable.
#[derive(Debug, thiserror::Error)]
#[error("there is no layer at {}; `cargo install` cannot carry one. {HOW_TO_INSTALL}", .0.display())]
pub struct Missing(PathBuf);

const HOW_TO_INSTALL: &str = match cfg!(windows) {
    true => "Unpack all of vkwarm's zip, or run `cargo build --release` in its source tree",
    false => "Install vkwarm's .deb or tarball, or run `scripts/install` in its source tree",
};

/// The path of the layer's library, which is beside this executable.
pub fn library(startup: &Startup) -> Result<PathBuf, Missing> {
    let path = Width::Own.file(LAYER_LIBRARY, &startup.executable);
    if path.is_file() { Ok(path) } else { Err(Missing(path)) }
}

/// The layer's library for 32-bit programs, if that is installed.
pub fn bits32_library(startup: &Startup) -> Option<PathBuf> {
    Some(Width::Bits32.file(LAYER_LIBRARY, &startup.executable)).filter(|path| path.is_file())
}

/// The files through which the loader finds the layer, and the layer reports.
pub struct Installed {
    library: PathBuf,
    /// The folder that holds the manifest, by a path without a colon. It is not removed after the
    /// launch, since a game may outlive the launcher that started it.
    root: PathBuf,
    _lock: File,
    launch: TempDir,
}

impl Installed {
    /// Writes the manifests and creates the launch's folder beside `cache`, or in the home folder
    /// if the cache's folder cannot be written.
    pub fn new(library: PathBuf, cache: &Cache, context: &Context) -> Result<Self> {
        let beside = Folder::of(&cache.path).path().to_owned();
        Self::under(&beside, &library, &context.startup).or_else(|error| {
            let elsewhere = context
                .home
                .as_ref()
                .and_then(|home| Self::under(&home.fallback(), &library, &context.startup).ok());
            elsewhere.ok_or(Error::file("write in", beside)(error))
        })
    }

    fn under(root: &Path, library: &Path, startup: &Startup) -> io::Result<Self> {
        let (manifests, launches) = (root.join(MANIFESTS), root.join("launches"));
        [&manifests, &launches].into_iter().try_for_each(fs::create_dir_all)?;
        write_manifest(root, MANIFEST, library, Width::Own, startup)?;
        match bits32_library(startup) {
            Some(library) => {
                write_manifest(root, BITS32_MANIFEST, &library, Width::Bits32, startup)?
            }
            // Another installation may have left a 32-bit manifest.
            None => drop(fs::remove_file(manifests.join(BITS32_MANIFEST))),
        }
        // Unlocked launch folders are removed here. The parent's lock protects a new one until it
        // has its own. If another process keeps that lock, this launch removes none.
        let parent = lock::open(&launches)?;
        let may_remove = vkwarm_store::lock::briefly_held(&parent, &launches).is_ok();
        for other in fs::read_dir(&launches)?.flatten().map(|entry| entry.path()) {
            if may_remove && temporary::lock_if_free(&other).is_some() {
                let _ = fs::remove_dir_all(other);
            }
        }
        let launch = TempDir::with_prefix_in("launch-", &launches)?;
        let lock = lock::open(launch.path())?;
        let root = startup.link_folders.for_search_path(root)?;
        vkwarm_store::lock::briefly_held(&lock, launch.path()).map_err(io::Error::other)?;
        Ok(Self { library: library.into(), root, launch, _lock: lock })
    }

    /// The folder for this launch's reports.
    pub fn launch(&self) -> &Path {
        self.launch.path()
    }

    /// What to add to the environment of `command`.
    pub fn variables(
        &self,
        settings: &Settings,
        command: &[OsString],
        startup: &Startup,
    ) -> Vec<(&'static str, OsString)> {
        let mut variables = settings.variables();
        if cfg!(windows) {
            let manifest = self.root.join(MANIFESTS).join(MANIFEST);
            variables.push(loader_rules::file_variable(&manifest, &|name| startup.variable(name)));
            return variables;
        }
        let cache = Folder::of(settings.cache.clone().unwrap_or_default());
        let library = self.library.parent().filter(|folder| !folder.starts_with("/usr"));
        variables
            .extend(loader_rules::search_variables(&self.root, &|name| startup.variable(name)));
        if steam::has_container(command) {
            // The container rewrites manifests for its own paths, and the original must not be
            // found before that copy.
            variables.retain(|(name, _)| *name != "XDG_CONFIG_DIRS");
        }
        // Steam's container shows the program only the folders that are listed.
        let writable = [cache.cache().parent(), Some(&*self.root)];
        variables.extend(prepend(
            "PRESSURE_VESSEL_FILESYSTEMS_RW",
            writable.into_iter().flatten(),
            startup,
        ));
        // A manifest's path to the library may lead through a link.
        let named =
            startup.link_folders.for_manifest(&self.library).map(PathBuf::from).unwrap_or_default();
        let readable = library.map(|folder| named.parent().unwrap_or(folder));
        variables.extend(prepend("PRESSURE_VESSEL_FILESYSTEMS_RO", readable, startup));
        variables
    }
}

fn write_manifest(
    root: &Path,
    name: &str,
    library: &Path,
    width: Width,
    startup: &Startup,
) -> io::Result<()> {
    let text = manifest(&startup.link_folders.for_manifest(library)?, width.bits());
    let path = root.join(MANIFESTS).join(name);
    if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
        let draft = temporary::file_in(root)?;
        fs::write(&draft, text)?;
        temporary::persist(draft, &path)?;
    }
    Ok(())
}

/// The list variable `name` with `folders` put before what it holds, if there are any.
fn prepend<'a>(
    name: &'static str,
    folders: impl IntoIterator<Item = &'a Path>,
    startup: &Startup,
) -> Option<(&'static str, OsString)> {
    let aliases =
        folders.into_iter().filter_map(|folder| startup.link_folders.for_search_path(folder).ok());
    let mut entries =
        Some(Vec::from_iter(aliases.map(OsString::from))).filter(|it| !it.is_empty())?;
    entries.extend(startup.non_empty_variable(name));
    Some((name, entries.join(OsStr::new(":"))))
}

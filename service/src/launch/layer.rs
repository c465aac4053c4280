//! Switching the layer on for one launch, with nothing installed.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use tempfile::TempDir;
use vkwarm_cache_format::Folder;
use vkwarm_protocol::launch::{LAYER_LIBRARY, Settings, manifest};

use crate::{
    error::{Error, Result},
    home::{Cache, Home},
    workers::Width,
};

const MANIFESTS: &str = "vulkan/implicit_layer.d";
const NARROW_MANIFEST: &str = "vkwarm-i686.json";
const DEFAULT_DATA_DIRS: &str = "/usr/local/share:/usr/share";

/// The layer's library is not beside this executable.
#[derive(Debug, thiserror::Error)]
#[error(
    "there is no layer at {}; `cargo install` cannot carry one. Install vkwarm's .deb or tarball, \
     or run `scripts/install` in its source tree",
    Width::Own.file(LAYER_LIBRARY).display()
)]
pub struct Missing;

/// The layer's library.
pub fn library() -> Result<PathBuf, Missing> {
    Some(Width::Own.file(LAYER_LIBRARY)).filter(|path| path.is_file()).ok_or(Missing)
}

/// The layer's library for 32-bit programs, if that is installed.
pub fn narrow_library() -> Option<PathBuf> {
    Some(Width::Narrow.file(LAYER_LIBRARY)).filter(|path| path.is_file())
}

/// The files through which the loader finds the layer, and the layer reports.
pub struct Installed {
    library: PathBuf,
    /// Holds the manifest. It stays, for a game that outlives the launcher that started it.
    root: PathBuf,
    launch: TempDir,
    _lock: File,
}

impl Installed {
    /// Sets up beside `cache`, or in the user's home if that folder cannot be written.
    pub fn new(library: PathBuf, cache: &Cache) -> Result<Self> {
        let beside = Folder::of(&cache.path).path().to_owned();
        Self::under(&beside, &library).or_else(|error| {
            let elsewhere =
                Home::find().ok().and_then(|home| Self::under(&home.spare(), &library).ok());
            elsewhere.ok_or(Error::file("write in", beside)(error))
        })
    }

    fn under(root: &Path, library: &Path) -> io::Result<Self> {
        if root.as_os_str().as_encoded_bytes().contains(&b':') {
            return Err(io::Error::other("the Vulkan loader cannot search a path with a colon"));
        }
        let (manifests, launches) = (root.join(MANIFESTS), root.join("launches"));
        [&manifests, &launches].into_iter().try_for_each(fs::create_dir_all)?;
        write_manifest(root, "vkwarm.json", library, Width::Own)?;
        match narrow_library() {
            Some(library) => write_manifest(root, NARROW_MANIFEST, &library, Width::Narrow)?,
            // Another installation may have left one.
            None => drop(fs::remove_file(manifests.join(NARROW_MANIFEST))),
        }
        // Holding the parent's lock keeps a new folder from being swept before it has its own.
        let parent = File::open(&launches)?;
        parent.lock()?;
        for other in fs::read_dir(&launches)?.flatten().map(|entry| entry.path()) {
            if File::open(&other).is_ok_and(|folder| folder.try_lock().is_ok()) {
                let _ = fs::remove_dir_all(other);
            }
        }
        let launch = TempDir::with_prefix_in("launch-", &launches)?;
        let lock = File::open(launch.path())?;
        lock.lock()?;
        Ok(Self { library: library.into(), root: root.into(), launch, _lock: lock })
    }

    /// The folder for this launch's reports.
    pub fn launch(&self) -> &Path {
        self.launch.path()
    }

    /// What to add to the program's environment.
    pub fn variables(&self, settings: &Settings) -> Vec<(&'static str, OsString)> {
        let cache = Folder::of(settings.cache.clone().unwrap_or_default());
        let shared = [cache.cache().parent(), Some(&*self.root)].into_iter().flatten();
        let shared: Vec<_> = shared.map(Path::as_os_str).collect();
        let library = self.library.parent().filter(|folder| !folder.starts_with("/usr"));
        let data_dirs =
            [prepend("XDG_DATA_DIRS", &[], DEFAULT_DATA_DIRS).1, self.root.clone().into()];
        let mut variables = settings.variables();
        variables.extend([
            // Last, so that a recorder such as Steam's is above us and sees the program's own calls.
            ("XDG_DATA_DIRS", data_dirs.join(OsStr::new(":"))),
            // Steam's container shows the program only the folders that are listed.
            prepend("PRESSURE_VESSEL_FILESYSTEMS_RW", &shared, ""),
        ]);
        variables.extend(
            library.map(|it| prepend("PRESSURE_VESSEL_FILESYSTEMS_RO", &[it.as_ref()], "")),
        );
        // Where this is set, newer loaders look nowhere else.
        if env::var_os("VK_IMPLICIT_LAYER_PATH").is_some() {
            variables.push(prepend(
                "VK_IMPLICIT_LAYER_PATH",
                &[self.root.join(MANIFESTS).as_ref()],
                "",
            ));
        }
        variables
    }
}

fn write_manifest(root: &Path, name: &str, library: &Path, width: Width) -> io::Result<()> {
    let text = manifest(&library.to_string_lossy(), width.bits());
    let path = root.join(MANIFESTS).join(name);
    if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
        let draft = root.join(format!("manifest-{}", std::process::id()));
        fs::write(&draft, text).and_then(|()| fs::rename(draft, path))?;
    }
    Ok(())
}

/// The list variable `name`, with `first` put before what it holds.
fn prepend(name: &'static str, first: &[&OsStr], default: &str) -> (&'static str, OsString) {
    let rest = env::var_os(name).filter(|value| !value.is_empty()).unwrap_or(default.into());
    let parts: Vec<_> = first.iter().copied().chain([&*rest]).filter(|it| !it.is_empty()).collect();
    (name, parts.join(OsStr::new(":")))
}

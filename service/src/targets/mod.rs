//! Targets: drivers and GPUs that a file names, so that one machine can build for many.
//!
//! [`file`] reads them, and [`export`] writes down the driver in use as one.

pub mod export;
mod file;

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

use vkwarm_cache_format::{Backend, Stamp};
use vkwarm_protocol::alias;
use vkwarm_recipe::Hash;

use crate::{
    driver,
    error::{Error, Result},
    home::Home,
    report::say,
    user_file::{self, ConfigError},
    workers::environment::Environment,
};

const FILE_NAME: &str = "targets.toml";

/// A build of a driver, and a GPU to compile for.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// What the file calls it.
    pub name: String,
    /// The variables that select the driver, its manifest's among them.
    pub variables: Environment,
    /// Part of a GPU's name, its index or its UUID.
    pub device: Option<String>,
    /// The back end to use in place of the driver's best.
    pub backend: Option<Backend>,
    /// What the driver must turn out to be.
    pub stamp: Option<Stamp>,
    /// The targets file.
    file: PathBuf,
    /// The files that it names, each with the mistake that its absence is. A machine needs only
    /// those of the targets that it builds.
    needs: Vec<file::Need>,
    /// Its folders of libraries. Where one is missing, the system's libraries are taken.
    folders: Vec<file::Need>,
}

impl Target {
    /// Fails unless `found` is the stamp that the target was written down for.
    pub fn admit(&self, found: &Stamp) -> Result<()> {
        let Some(wanted) = &self.stamp else { return Ok(()) };
        let mut differences = driver::differences(wanted, found);
        if wanted.device != found.device && self.variables.contains_key("RADV_FORCE_FAMILY") {
            differences.push("a null device never stands for a card, as the drm-shim can".into());
        }
        match differences.is_empty() {
            true => Ok(()),
            false => Err(Error::NotTheTarget(self.name.clone(), differences.join("; "))),
        }
    }

    /// The error for a worker that found no driver by it, and said `why`.
    pub fn without_driver(&self, why: &str) -> Error {
        let list = |name: &str| self.variables.get(name).into_iter().flat_map(env::split_paths);
        let is_found = |library: &PathBuf| {
            library.is_absolute() || list("LD_LIBRARY_PATH").any(|it| it.join(library).exists())
        };
        let advice = match list("LD_PRELOAD").find(|library| !is_found(library)) {
            Some(lost) => format!("Its preload {lost:?} is in no folder of its LD_LIBRARY_PATH"),
            None => "Check its `manifest` and `environment`".into(),
        };
        let (name, file) = (&self.name, self.file.display());
        Error::TargetWithoutDriver(format!(
            "target {name:?} of {file} finds no driver: {why}. {advice}"
        ))
    }

    fn installed(self) -> Result<Self> {
        self.needs.iter().try_for_each(file::Need::check)?;
        for missing in self.folders.iter().filter_map(|folder| folder.check().err()) {
            say::warning(format_args!("{missing}; the system's libraries may be used instead"));
        }
        Ok(self)
    }
}

/// The target `name`, from the file that was `named` or else the usual one.
pub fn one(named: Option<&Path>, name: &str) -> Result<Target> {
    as_written(named, name)?.installed()
}

/// As [`one`], on a machine that need not have the target's driver.
pub fn as_written(named: Option<&Path>, name: &str) -> Result<Target> {
    let (path, mut targets) = read(named)?;
    match targets.iter().position(|target| target.name == name) {
        Some(place) => Ok(targets.swap_remove(place)),
        None => {
            let names: Vec<_> = targets.iter().map(|target| &*target.name).collect();
            let (path, names) = (path.display(), names.join(", "));
            Err(Error::Usage(format!("{path} has no target {name:?}; it has {names}")))
        }
    }
}

/// Every target of that file, by name.
pub fn all(named: Option<&Path>) -> Result<Vec<Target>> {
    all_as_written(named)?.into_iter().map(Target::installed).collect()
}

/// As [`all`], on a machine that need not have their drivers.
pub fn all_as_written(named: Option<&Path>) -> Result<Vec<Target>> {
    Ok(read(named)?.1)
}

/// Warns of targets that turned out to have one stamp, as when a copy was not fully edited.
pub fn warn_of_twins<'a>(stamps: impl IntoIterator<Item = (&'a str, Hash)>) {
    let mut seen = BTreeMap::new();
    for (name, stamp) in stamps {
        if let Some(twin) = seen.insert(stamp, name) {
            say::warning(format_args!(
                "targets {twin:?} and {name:?} have the same stamp, and so make one bundle"
            ));
        }
    }
}

fn read(named: Option<&Path>) -> Result<(PathBuf, Vec<Target>)> {
    let path = named.map_or_else(usual_file, |path| Ok(path.into()))?;
    let unreadable = |source| ConfigError::Unreadable { path: path.clone(), source };
    let text = user_file::read_text(&path).map_err(unreadable)?;
    let whole = std::path::absolute(&path).map_err(unreadable)?;
    let folder = alias::for_search_path(whole.parent().unwrap_or(&whole)).map_err(unreadable)?;
    let targets = file::parse(&text, &path, &folder)?;
    if targets.is_empty() {
        let advice = "`vkwarm doctor --export-target` prints one";
        return Err(Error::Usage(format!("{} has no target; {advice}", path.display())));
    }
    Ok((path, targets))
}

fn usual_file() -> Result<PathBuf> {
    if let Some(path) = env::var_os("VKWARM_TARGETS").filter(|path| !path.is_empty()) {
        return Ok(path.into());
    }
    if Path::new(FILE_NAME).exists() {
        return Ok(FILE_NAME.into());
    }
    let own = Home::find()?.config().with_file_name(FILE_NAME);
    if own.exists() {
        return Ok(own);
    }
    let own = own.display();
    Err(Error::Usage(format!("there is no ./{FILE_NAME} or {own}; name a file with --targets")))
}

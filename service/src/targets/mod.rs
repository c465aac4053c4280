//! Targets: drivers and GPUs that a file names, so that one machine can build for many.
//!
//! [`file`] reads them, and [`export`] writes down the driver in use as one.

pub mod export;
mod file;

use std::path::{Path, PathBuf};

use vkwarm_cache_format::{Backend, Stamp};

use crate::{
    driver,
    error::{Error, Result},
    home::Home,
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
    /// The files that it names, each with the mistake that its absence is. A machine needs only
    /// those of the targets that it builds.
    needs: Vec<file::Need>,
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

    fn installed(self) -> Result<Self> {
        self.needs.iter().try_for_each(file::Need::check)?;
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
    read(named)?.1.into_iter().map(Target::installed).collect()
}

fn read(named: Option<&Path>) -> Result<(PathBuf, Vec<Target>)> {
    let path = named.map_or_else(usual_file, |path| Ok(path.into()))?;
    let unreadable = |source| ConfigError::Unreadable { path: path.clone(), source };
    let text = user_file::read_text(&path).map_err(unreadable)?;
    let whole = std::path::absolute(&path).map_err(unreadable)?;
    let targets = file::parse(&text, &path, whole.parent().unwrap_or(&whole))?;
    if targets.is_empty() {
        let advice = "`vkwarm doctor --export-target` prints one";
        return Err(Error::Usage(format!("{} has no target; {advice}", path.display())));
    }
    Ok((path, targets))
}

fn usual_file() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("VKWARM_TARGETS").filter(|path| !path.is_empty()) {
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

//! One target, and the check that a driver is the one that it was written down for.

use std::{env, path::PathBuf};

use vkwarm_cache_format::{Backend, Stamp};
use vkwarm_store::{Context, user_file::ConfigError};

use crate::{
    error::{Error, Result},
    notice::Notice,
    stamp_difference,
    workers::environment::Environment,
};
use vkwarm_driver::NULL_DEVICE_VARIABLE;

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
    pub(super) file: PathBuf,
    /// The files that it names, each with the mistake that its absence is. A machine needs only
    /// those of the targets that it builds.
    pub(super) needs: Vec<Need>,
    /// Its folders of libraries. Where one is missing, the system's libraries are taken.
    pub(super) folders: Vec<Need>,
}

impl Target {
    /// Fails unless `found` is the stamp that the target was written down for.
    pub fn admit(&self, found: &Stamp) -> Result<()> {
        let Some(wanted) = &self.stamp else { return Ok(()) };
        let mut differences = stamp_difference::differences(wanted, found);
        if wanted.device != found.device && self.variables.contains_key(NULL_DEVICE_VARIABLE) {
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

    /// The target, if this machine has the files that it names.
    pub(super) fn installed(self, context: &Context) -> Result<Self> {
        self.needs.iter().try_for_each(Need::check)?;
        for missing in self.folders.iter().filter_map(|folder| folder.check().err()) {
            context.notify(Notice::LibraryFolderMissing(missing));
        }
        Ok(self)
    }
}

/// A file without which a target would quietly be another driver.
#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    pub file: PathBuf,
    pub named_in: PathBuf,
    pub line: usize,
}

impl Need {
    pub fn check(&self) -> Result<(), ConfigError> {
        self.file.metadata().map(drop).map_err(|error| ConfigError::Mistake {
            path: self.named_in.clone(),
            line: self.line,
            message: format!("{}: {error}", self.file.display()),
        })
    }
}

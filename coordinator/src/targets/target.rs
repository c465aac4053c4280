//! One target, and the check that a driver has the stamp that the target requires.

use std::{env, path::PathBuf};

use vkwarm_cache_format::{Backend, Stamp};
use vkwarm_driver::NULL_DEVICE_VARIABLE;
use vkwarm_store::{Context, user_file::ConfigError};

use crate::{
    error::{Error, Result},
    notice::Notice,
    stamp_difference,
    workers::environment::Environment,
};

/// A build of a driver, and a GPU to compile for.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// The target's name in the targets file.
    pub name: String,
    /// The variables that select the driver, including the one that names its manifest.
    pub variables: Environment,
    /// Part of a GPU's name, its index or its UUID.
    pub device: Option<String>,
    /// The back end to use in place of the driver's best.
    pub backend: Option<Backend>,
    /// The stamp that the driver must have, if the target gives one.
    pub stamp: Option<Stamp>,
    /// The targets file.
    pub(super) file: PathBuf,
    /// The manifests and preloaded libraries that must exist. They are checked only for the targets
    /// that a machine builds.
    pub(super) required_files: Vec<RequiredPath>,
    /// The folders in its `LD_LIBRARY_PATH`. A missing one is only warned of, since the system's
    /// libraries are then used.
    pub(super) folders: Vec<RequiredPath>,
}

impl Target {
    /// Fails if the target requires another stamp than `found`.
    pub fn check_stamp(&self, found: &Stamp) -> Result<()> {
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

    /// The error for a worker that found no driver with this target's variables, and said `why`.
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
        self.required_files.iter().try_for_each(RequiredPath::check)?;
        for missing in self.folders.iter().filter_map(|folder| folder.check().err()) {
            context.notify(Notice::LibraryFolderMissing(missing));
        }
        Ok(self)
    }
}

/// A path that a target names, with the line that names it. If it were missing, the loader might
/// silently use another driver.
#[derive(Clone, Debug, PartialEq)]
pub struct RequiredPath {
    pub file: PathBuf,
    pub named_in: PathBuf,
    pub line: usize,
}

impl RequiredPath {
    pub fn check(&self) -> Result<(), ConfigError> {
        self.file.metadata().map(drop).map_err(|error| ConfigError::Mistake {
            path: self.named_in.clone(),
            line: self.line,
            message: format!("{}: {error}", self.file.display()),
        })
    }
}

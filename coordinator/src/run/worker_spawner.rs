//! Starting a worker for a cache: its files, its driver's disk cache and its environment.

use std::fs::{self, File};

use tempfile::TempDir;
use tokio::sync::mpsc;
use vkwarm_cache_format::{Backend, Folder, Part};
use vkwarm_protocol::worker::{
    DEBUGGED_VARIABLE, LAZY_VALIDATION_VARIABLE, SELF_TEST_VARIABLE, Start, Task,
};
use vkwarm_recipe::Profile;
use vkwarm_store::Cache;

use super::scratch_folder::ScratchFolder;
use crate::{
    driver::{Choice, check_available},
    error::{Error, Result},
    options::{Options, Validation},
    schedule::WorkerId,
    workers::{
        Files, Process, WorkerOutput,
        environment::{self, DiskCache},
    },
};

/// How many messages from workers may wait unread in the supervisor's channel.
pub const MAX_UNREAD_MESSAGES: usize = 256;

/// A worker's process, and the files that are its own.
pub struct Worker {
    pub process: Process,
    pub part: Option<Part>,
    _disk_cache: Option<TempDir>,
}

/// What all the workers of a run have in common.
pub struct WorkerSpawner<'a> {
    pub task: Task,
    pub choice: &'a Choice,
    pub options: &'a Options,
    pub cache: &'a Cache,
    pub scratch: Option<&'a ScratchFolder>,
    /// Whether the workers use the same disk cache as the program's driver.
    pub shares_disk_cache: bool,
    /// Whether each worker must compile an empty pipeline before it reports that it is ready.
    pub self_test: bool,
    pub events: &'a mpsc::Sender<(WorkerId, WorkerOutput)>,
}

impl WorkerSpawner<'_> {
    pub fn spawn(&self, id: WorkerId, profile: &Profile, threads: usize) -> Result<Worker> {
        let Self { task, choice, options, shares_disk_cache: shares, .. } = *self;
        if shares {
            check_available(Backend::DriverCache)?;
        }
        let private = self.scratch.filter(|_| !shares).map(ScratchFolder::folder).transpose()?;
        let (disk_cache, mut writable) = match &private {
            Some(folder) => (DiskCache::Private(folder.path()), vec![folder.path().into()]),
            None if shares => {
                (DiskCache::Shared, environment::disk_cache_folders(&choice.environment))
            }
            None => (DiskCache::Off, Vec::new()),
        };
        writable.retain(|folder| fs::create_dir_all(folder).is_ok());
        if shares && writable.is_empty() {
            return Err(Error::WorkerStorage(
                "the driver's own cache has no folder; set XDG_CACHE_HOME".into(),
            ));
        }
        let mut environment = choice.environment_for(profile, disk_cache);
        environment.extend(self.self_test.then(|| (SELF_TEST_VARIABLE.into(), "1".into())));
        // A worker with one thread after a crash tries the suspects, whose reasons need the verdicts.
        let is_lazy =
            options.validation == Validation::OfProblems && !(self.self_test && threads == 1);
        environment.extend(is_lazy.then(|| (LAZY_VALIDATION_VARIABLE.into(), "1".into())));
        environment
            .extend(options.waits_for_debugger.then(|| (DEBUGGED_VARIABLE.into(), "1".into())));
        let start = Start {
            profile: profile.clone(),
            threads: threads as u32,
            priority: options.priority,
            strict: options.strict,

            writable,
            ..choice.start(task)
        };
        let path = &self.cache.path;
        let cache = File::open(path).map_err(Error::file("open", path))?;
        let part = (task == Task::Compile).then(|| Folder::of(path).create_worker_part());
        let (part, file) = part.transpose()?.unzip();
        let files = Files { cache: Some(&cache), part: file.as_ref() };
        let process =
            Process::spawn(id, choice.worker(), start, &environment, files, self.events.clone())?;
        Ok(Worker { process, part, _disk_cache: private })
    }
}

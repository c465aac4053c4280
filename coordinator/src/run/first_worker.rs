//! A run's first worker, started before the run to find out which driver there is.
//!
//! Making a device takes most of a short run's time. When the ledger does not know the driver, this
//! worker reports it as a probe would and then stays to compile, which saves making one device.

use tokio::{runtime::Runtime, sync::mpsc};
use vkwarm_cache_format::{Backend, Snapshot};
use vkwarm_platform::event_loop;
use vkwarm_protocol::worker::{Ready, Task};
use vkwarm_recipe::Profile;
use vkwarm_store::{Cache, control::Control, ledger::Ledger};

use super::{
    scratch_folder::ScratchFolder,
    worker_spawner::{MAX_UNREAD_MESSAGES, Worker, WorkerSpawner},
};
use crate::{
    driver::{Choice, Driver, probe},
    error::Result,
    options::Options,
    plan::{Plan, Scope},
    schedule::{self, MAX_THREADS, Rules, WorkerId},
    workers::WorkerOutput,
};

/// The most pipelines in a cache for which a first worker is started early. That takes an extra
/// plan, which in a larger cache costs more than a probe.
const MAX_PIPELINES: u64 = 20_000;

/// A worker that has its device and waits for items. Dropping it kills the process.
pub struct FirstWorker {
    /// The worker's process and files. Its id is 0.
    pub(super) worker: Worker,
    pub(super) ready: Ready,
    pub(super) events: mpsc::Sender<(WorkerId, WorkerOutput)>,
    pub(super) outputs: mpsc::Receiver<(WorkerId, WorkerOutput)>,
    /// The runtime on which the worker's I/O tasks were spawned. The supervisor must use the same
    /// one.
    pub(super) runtime: Runtime,
    pub(super) scratch: ScratchFolder,
    /// The cache, profile and thread count with which the worker was started.
    started_with: (Cache, Profile, usize),
}

/// As [`Driver::find`], for a run with `options` that begins with `cache`. Also returns the worker
/// that found the driver, if it can go on to compile.
pub fn find_driver(
    choice: Choice,
    cache: &Cache,
    options: &Options,
    ledger: &Ledger,
    control: &Control,
) -> Result<(Driver, Option<FirstWorker>)> {
    if let Some(driver) = Driver::recall(&choice, ledger) {
        return Ok((driver, None));
    }
    match FirstWorker::start(&choice, cache, options, control) {
        // This back end's workers need the program's disk cache, but the first worker has a private
        // one.
        Some(first_worker) if first_worker.ready.stamp.backend == Backend::DriverCache => {
            Ok((Driver::reported(choice, first_worker.ready)?, None))
        }
        Some(first_worker) => {
            Ok((Driver::reported(choice, first_worker.ready.clone())?, Some(first_worker)))
        }
        // Whatever went wrong, a probe either gets past it or explains it.
        None => Ok((Driver::probe(choice, control)?, None)),
    }
}

impl FirstWorker {
    fn start(choice: &Choice, cache: &Cache, options: &Options, control: &Control) -> Option<Self> {
        let profile = first_profile(cache, options).filter(|_| !control.must_stop())?;
        let (scratch, threads) =
            (ScratchFolder::for_first_worker(cache)?, schedule::threads(options.jobs, MAX_THREADS));
        let (runtime, (events, mut outputs)) =
            (event_loop::runtime(), mpsc::channel(MAX_UNREAD_MESSAGES));
        let spawner = WorkerSpawner {
            task: Task::Compile,
            choice,
            options,
            cache,
            scratch: Some(&scratch),
            shares_disk_cache: false,
            self_test: false,
            events: &events,
        };
        let (worker, ready) = runtime.block_on(probe::unless_interrupted(control, async {
            let worker = spawner.spawn(0, &profile, threads).ok()?;
            Some((worker, probe::wait_until_ready(choice, &mut outputs).await.ok()?))
        }))??;
        let started_with = (cache.clone(), profile, threads);
        Some(Self { worker, ready, events, outputs, runtime, scratch, started_with })
    }

    /// Whether this worker has the cache, profile and thread count of the first worker for `plan`.
    pub(super) fn fits(&self, cache: &Cache, plan: &Plan, rules: &Rules) -> bool {
        let (its_cache, profile, threads) = &self.started_with;
        its_cache.path == cache.path
            && plan.lanes.first().is_some_and(|lane| lane.profile == *profile)
            && *threads == schedule::threads(rules.jobs, rules.max_threads)
    }
}

/// The profile of the most urgent lane. `None` if the cache is large, unreadable or has no work.
fn first_profile(cache: &Cache, options: &Options) -> Option<Profile> {
    let snapshot = Snapshot::open_without_salvage(&cache.path).ok()?;
    snapshot.sizes().ok().filter(|sizes| sizes.pipelines <= MAX_PIPELINES)?;
    let scope = Scope::Wanted { focus: &options.focus, derived: options.derived };
    let plan = Plan::make(&snapshot, scope, usize::BITS as u8).ok()?;
    Some(plan.lanes.into_iter().next()?.profile)
}

//! A run's first worker, sent ahead to find out which driver there is.
//!
//! Making a device is most of a short run. Where the driver is not known yet, the scout saves the
//! one that a probe would make: it answers as a probe does, and then stays to compile.

use tokio::{runtime::Runtime, sync::mpsc};
use vkwarm_cache_format::{Backend, Snapshot};
use vkwarm_platform::event_loop;
use vkwarm_protocol::worker::{Ready, Task};
use vkwarm_recipe::Profile;
use vkwarm_store::{Cache, control::Control, ledger::Ledger};

use super::{
    scratch_folder::ScratchFolder,
    worker_spawner::{INBOX, Worker, WorkerSpawner},
};
use crate::{
    driver::{Choice, Driver, probe},
    error::Result,
    options::Options,
    plan::{Plan, Scope},
    schedule::{self, MAX_THREADS, Rules, WorkerId},
    workers::WorkerOutput,
};

/// In a larger cache, planning twice costs more than a probe.
const MAX_PIPELINES: u64 = 20_000;

/// A worker that has its device and waits for items. Dropping it kills the process.
pub struct FirstWorker {
    /// Its number is 0.
    pub(super) worker: Worker,
    pub(super) ready: Ready,
    pub(super) events: mpsc::Sender<(WorkerId, WorkerOutput)>,
    pub(super) heard: mpsc::Receiver<(WorkerId, WorkerOutput)>,
    /// The only one on which it can be heard.
    pub(super) runtime: Runtime,
    pub(super) scratch: ScratchFolder,
    errand: (Cache, Profile, usize),
}

/// As [`Driver::find`], for a run with `options` that begins with `cache`.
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
    match FirstWorker::send(&choice, cache, options, control) {
        // That back end's workers need the program's own disk cache, which the scout has not.
        Some(scout) if scout.ready.stamp.backend == Backend::DriverCache => {
            Ok((Driver::reported(choice, scout.ready)?, None))
        }
        Some(scout) => Ok((Driver::reported(choice, scout.ready.clone())?, Some(scout))),
        // Whatever went wrong, a probe either gets past it or explains it.
        None => Ok((Driver::probe(choice, control)?, None)),
    }
}

impl FirstWorker {
    fn send(choice: &Choice, cache: &Cache, options: &Options, control: &Control) -> Option<Self> {
        let profile = first_profile(cache, options).filter(|_| !control.must_stop())?;
        let (scratch, threads) =
            (ScratchFolder::for_scout(cache)?, schedule::threads(options.jobs, MAX_THREADS));
        let (runtime, (events, mut heard)) = (event_loop::runtime(), mpsc::channel(INBOX));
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
            Some((worker, probe::answer(choice, &mut heard).await.ok()?))
        }))??;
        let errand = (cache.clone(), profile, threads);
        Some(Self { worker, ready, events, heard, runtime, scratch, errand })
    }

    /// Whether it is the worker that a run which compiles `plan` would start first.
    pub(super) fn fits(&self, cache: &Cache, plan: &Plan, rules: &Rules) -> bool {
        let (sent_to, profile, threads) = &self.errand;
        sent_to.path == cache.path
            && plan.lanes.first().is_some_and(|lane| lane.profile == *profile)
            && *threads == schedule::threads(rules.jobs, rules.max_threads)
    }
}

fn first_profile(cache: &Cache, options: &Options) -> Option<Profile> {
    let snapshot = Snapshot::open_without_salvage(&cache.path).ok()?;
    snapshot.sizes().ok().filter(|sizes| sizes.pipelines <= MAX_PIPELINES)?;
    let scope = Scope::Wanted { focus: &options.focus, derived: options.derived };
    let plan = Plan::make(&snapshot, scope, usize::BITS as u8).ok()?;
    Some(plan.lanes.into_iter().next()?.profile)
}

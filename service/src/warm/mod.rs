//! Warming caches. `precompile`, a launch, an engine's session and the daemon all call [`warm`],
//! and differ only in what they give it.

mod drivers;
mod turns;

pub use drivers::WantedDriver;
use vkwarm_cache_format::{Backend, KnownProfile, KnownStamp, Record, Snapshot};
use vkwarm_coordinator::{Coordinator, options::Options, shards::shard_record, totals::Totals};
use vkwarm_platform::memory;
use vkwarm_protocol::daemon::Rank;
use vkwarm_recipe::Profile;
use vkwarm_store::{
    Cache, Context, PipelineProblem, backup, health, import::Sources, ledger::Ledger, lock, quota,
    repair, time,
};

use crate::{
    bundles::Subscription,
    error::{Error, Result},
    notice::Notice,
};

/// A caller's own step on a cache whose sources have just been imported.
pub type AfterImport<'a> = Box<dyn FnOnce(&Cache) -> Result<()> + 'a>;

/// One cache to warm.
pub struct Job<'a> {
    pub cache: Cache,
    /// What to import, once the cache has been repaired and its parts merged. `None` skips all
    /// three steps, for a process that has been through them and now makes another pass.
    pub sources: Option<Sources>,
    /// A step that follows the import at once, before any driver is looked for.
    pub after_import: Option<AfterImport<'a>>,
    /// Where to pull results from before compiling.
    pub subscription: Option<&'a Subscription>,
    /// The profiles of a running program. The layer stores them only with its first recording, and
    /// a loading screen comes before that.
    pub profiles: Vec<Profile>,
}

impl Job<'_> {
    /// The job of importing `sources` into `cache`, and compiling it.
    pub fn new(cache: Cache, sources: Sources) -> Self {
        Self {
            cache,
            sources: Some(sources),
            after_import: None,
            subscription: None,
            profiles: Vec::new(),
        }
    }
}

/// The options that apply to every job of one call of [`warm`].
#[derive(Clone, Debug)]
pub struct WarmOptions {
    /// The options of the coordinator's runs.
    pub compile: Options,
    /// Where the work stands in the daemon's queue. With `None` it keeps out of the queue.
    pub rank: Option<Rank>,
    /// Which backups are brought up to date at the end.
    pub back_up: BackUp,
    /// Whether this is a build that the user asked for with `precompile`. Only a build updates the
    /// cache's shard record, and warns of a target whose results cannot be shipped.
    pub is_build: bool,
}

/// Which caches have their backups brought up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackUp {
    Nothing,
    /// The apps' caches whose recordings are small enough not to keep a user waiting.
    SmallApps,
    Everything,
}

/// The result of warming for one driver.
#[derive(Debug)]
pub struct Warmed {
    pub stamp: KnownStamp,
    /// The totals of each cache that was reached.
    pub caches: Vec<(Cache, Totals)>,
    /// The error that ended the work on the last of `caches`, if any.
    pub error: Option<Error>,
    /// Whether a signal had come by the end of this driver's work.
    pub was_interrupted: bool,
    /// Whether this driver's work reached the end of its plans, with no signal or time budget stopping it.
    pub ran_through: bool,
}

impl Warmed {
    /// The totals of the only cache, unless an error ended its work.
    pub fn into_totals(mut self) -> Result<Totals> {
        let totals = self.caches.pop().map(|(_, totals)| totals).unwrap_or_default();
        self.error.map_or(Ok(totals), Err)
    }
}

/// Repairs each job's cache, merges its parts and imports its sources. Then, for each of `drivers`,
/// it pulls, compiles and applies the quotas. Last it backs the recordings up.
///
/// There is one result for each driver that was reached, so that one which fails costs only itself.
pub fn warm(
    mut jobs: Vec<Job>,
    drivers: &[WantedDriver],
    options: &WarmOptions,
    context: &Context,
) -> Result<Vec<Result<Warmed>>> {
    let ledger = Ledger::open(context);
    for job in jobs.iter().filter(|job| job.sources.is_some()) {
        repair::before_writing(&job.cache, &ledger, context);
    }
    let mut imported = Vec::new();
    for job in &mut jobs {
        let broken = job.sources.take().map(|sources| sources.import(&job.cache, context));
        let broken = broken.transpose()?.unwrap_or_default();
        memory::release_freed();
        if let Some(after_import) = job.after_import.take() {
            after_import(&job.cache)?;
        }
        imported.push((&*job, broken));
    }

    let mut results = Vec::new();
    for wanted in drivers {
        results.push(warm_for_driver(&imported, wanted, options, &ledger, context));
        if context.control.is_interrupted() {
            break;
        }
    }

    for Job { cache, .. } in jobs.iter().filter(|_| !context.control.must_stop()) {
        let limit = match options.back_up {
            BackUp::Everything => u64::MAX,
            BackUp::SmallApps if cache.is_in_home => backup::MAX_QUICK_BYTES,
            _ => continue,
        };
        context.or_warn(backup::update(cache, limit, &ledger, context));
    }
    Ok(results)
}

/// [`warm`], for one cache and one driver.
pub fn warm_one(
    job: Job,
    driver: WantedDriver,
    options: &WarmOptions,
    context: &Context,
) -> Result<Totals> {
    let mut results = warm(vec![job], &[driver], options, context)?;
    results.pop().expect("the first driver is always reached")?.into_totals()
}

/// Pulls and compiles for one driver. Each job comes with the pipelines that were damaged or
/// incomplete in its inputs.
fn warm_for_driver(
    jobs: &[(&Job, Vec<PipelineProblem>)],
    wanted: &WantedDriver,
    options: &WarmOptions,
    ledger: &Ledger,
    context: &Context,
) -> Result<Warmed> {
    let (first, _) = jobs.first().ok_or(Error::Usage("there is no cache to warm".into()))?;
    let mut coordinator =
        wanted.coordinator(&first.cache, options.compile.clone(), ledger, context)?;
    let driver = &coordinator.driver;
    if options.is_build
        && driver.choice.target.is_some()
        && driver.stamp().backend == Backend::DriverCache
    {
        context.notify(Notice::TargetStoresNothing);
    }
    // A program that waits for some pipelines must not wait for a download or a compaction.
    let is_urgent = !options.compile.focus.only.is_empty();
    let size_before = size_in_home(jobs);
    let (mut caches, mut error) = (Vec::new(), None);
    for (job, broken) in jobs {
        if let Some(subscription) = job.subscription.filter(|it| it.is_active() && !is_urgent) {
            coordinator.end_first_worker();
            subscription.pull(&job.cache, &coordinator.driver, context);
        }
        store_profiles(job, context)?;
        let mut finished = turns::compile(&mut coordinator, &job.cache, options.rank, context)?;
        memory::release_freed();
        if finished.error.is_none() && !is_urgent {
            after_compiling(&job.cache, &finished.totals, &coordinator, options, ledger, context)?;
        }
        let shard = options.compile.shard;
        let own = broken
            .iter()
            .filter(|it| shard.is_none_or(|shard| shard.is_responsible_for(it.identity)));
        own.for_each(|problem| finished.totals.add_problem(problem.clone()));
        caches.push((job.cache.clone(), finished.totals));
        error = finished.error.map(Error::from);
        if error.is_some() {
            break;
        }
    }
    if !is_urgent
        && jobs.iter().any(|(job, _)| job.cache.is_in_home)
        && let Some(context) = context_for_quotas(context)
    {
        match options.rank {
            Some(_) => drop(quota::apply_to_all_apps(&context)),
            // The daemon starts a process for each app, and they must not each look at all apps.
            None => {
                let growth = size_in_home(jobs).saturating_sub(size_before);
                quota::apply_to_all_apps_if_due(growth, ledger, &context);
            }
        }
    }
    Ok(Warmed {
        stamp: coordinator.driver.known_stamp(),
        caches,
        error,
        was_interrupted: context.control.is_interrupted(),
        ran_through: !context.control.must_stop(),
    })
}

fn size_in_home(jobs: &[(&Job, Vec<PipelineProblem>)]) -> u64 {
    jobs.iter().filter(|(job, _)| job.cache.is_in_home).map(|(job, _)| job.cache.size()).sum()
}

/// The context in which to apply the quotas, or `None` if the work must end without them. A spent
/// time budget does not lift them.
fn context_for_quotas(context: &Context) -> Option<Context> {
    let control = &context.control;
    match control.must_stop() {
        false => Some(context.clone()),
        true => (control.is_out_of_time() && !control.is_interrupted())
            .then(|| context.ignoring_time_budget()),
    }
}

fn store_profiles(job: &Job, context: &Context) -> Result<()> {
    if job.profiles.is_empty() {
        return Ok(());
    }
    let known = Snapshot::open(&job.cache.path)?.profiles()?;
    for profile in job.profiles.iter().filter(|profile| !known.contains_key(&profile.id())) {
        let mut writer = lock::required_writer(&job.cache.path, context)?;
        let (profile, last_use) = (profile.clone(), time::unix_now());
        writer.put(&Record::Profile(KnownProfile { profile, last_use }))?;
        writer.commit()?;
    }
    Ok(())
}

/// Records a finished shard, applies the cache's own quota, and stores the file's state for the next check for
/// damage.
fn after_compiling(
    cache: &Cache,
    totals: &Totals,
    coordinator: &Coordinator,
    options: &WarmOptions,
    ledger: &Ledger,
    context: &Context,
) -> Result<()> {
    if !context.control.must_stop() {
        // The pipelines of another width are another stamp's work.
        if options.is_build && totals.counts.pending == totals.other_width {
            shard_record::finish(
                &cache.path,
                coordinator.driver.stamp().id(),
                coordinator.options.shard,
                context,
            )?;
        }
        let size = cache.size();
        quota::apply_to_cache(cache, context);
        if cache.size() != size {
            coordinator.follow_compaction(cache);
        }
        health::record(cache, ledger);
    } else if let Some(context) = context_for_quotas(context) {
        quota::apply_to_cache(cache, &context);
    }
    Ok(())
}

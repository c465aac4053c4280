//! What `precompile` would do. It changes nothing: whatever it must import goes into a copy of the cache.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io,
    path::PathBuf,
};

use serde::Serialize;
use vkwarm_cache_format::{Snapshot, Source};
use vkwarm_coordinator::{
    driver::{Driver, DriverRequest},
    options::{Options, ResourceLimits},
    plan::{
        Focus, Plan, Scope,
        forecast::{Forecast, ForecastStatus},
    },
    resources::Share,
    shards::{self, Shard},
};
use vkwarm_predict::derive::SelfCheck;
use vkwarm_programs::app_name::{self, steam_id};
use vkwarm_recipe::{Hash, Kind};
use vkwarm_store::{
    Cache, CacheSelection, Context, TempCache,
    import::{self, Extras, Sources},
    ledger::Ledger,
    program_version,
};

use crate::{
    error::{Error, Result},
    report::StampView,
    steam,
};

/// How many pending pipelines are named when there are too many.
const MAX_OFFENDERS_SHOWN: usize = 20;

/// The options of `vkwarm plan`, one field for each flag.
pub struct Request {
    pub inputs: Vec<PathBuf>,
    pub max_pending: Option<u64>,
    pub self_check: bool,
    pub shard: Option<Shard>,
    pub extras: Extras,
    pub limits: ResourceLimits,
    pub driver: DriverRequest,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct PlanCounts {
    pub total: u64,
    pub done: u64,
    /// The pipelines that a run would give to a worker, and those that wait for shader code.
    pub pending: u64,
    pub waiting: u64,
    pub skipped: u64,
}

#[derive(Serialize)]
pub struct Offender {
    pub identity: Hash,
    pub kind: Kind,
    pub name: Option<String>,
    pub uses: u64,
    /// How long it took when it was last compiled, on any driver.
    pub micros: Option<u64>,
}

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub cache: Cache,
    #[serde(flatten)]
    pub stamp: StampView,
    #[serde(flatten)]
    pub counts: PlanCounts,
    pub by_source: BTreeMap<Source, PlanCounts>,
    pub by_kind: BTreeMap<Kind, PlanCounts>,
    /// The pipelines that the inputs do not hold whole. They are no part of `total`.
    pub invalid: u64,
    pub dormant: u64,
    pub missing_shaders: u64,
    pub expected_seconds: Option<f64>,
    pub expected_bytes: Option<u64>,
    pub holds: bool,
    pub offenders: Vec<Offender>,
    pub self_check: Option<SelfCheck>,
}

impl PlanCounts {
    fn add(&mut self, prospect: ForecastStatus) {
        self.total += 1;
        self.done += u64::from(prospect == ForecastStatus::Done);
        self.skipped += u64::from(prospect == ForecastStatus::Skipped);
        self.pending += u64::from(prospect >= ForecastStatus::ToCompile);
        self.waiting += u64::from(prospect == ForecastStatus::Waiting);
    }
}

/// The cache that `precompile` would put `inputs` in.
fn cache_for(inputs: &[PathBuf], caches: CacheSelection) -> Result<Cache> {
    if inputs.is_empty() {
        return Ok(caches.only_existing()?);
    }
    let apps_of = |input: &PathBuf| match steam::games_in(input, &caches.context.startup) {
        Some(games) => games.into_iter().map(|(app, _)| Some(app)).collect(),
        None => vec![None],
    };
    let mut apps = BTreeSet::from_iter(inputs.iter().flat_map(apps_of));
    Ok(match apps.pop_last().flatten() {
        Some(_) if caches.named()?.is_some() => caches.destination()?,
        Some(game) if apps.is_empty() => {
            let home = caches.context.home()?;
            let cache =
                home.cache_of(&steam_id::existing_name(game, &app_name::existing(home.folders())));
            vkwarm_store::rebuild::checked(cache, caches.context)?
        }
        Some(_) => {
            return Err(Error::Usage(
                "a plan is for one cache: name one game's folder, or give --app".into(),
            ));
        }
        None => caches.destination()?,
    })
}

/// Counts what `precompile` would compile, and estimates its time and space from the ledger.
pub fn plan(request: &Request, caches: CacheSelection, context: &Context) -> Result<Report> {
    let sources = Sources::find(&request.inputs)?
        .scanning(&request.extras.scans)?
        .deriving(request.extras.derive);
    let cache = cache_for(&request.inputs, caches)?;
    let has_seeds = !sources.seeds().is_empty();
    let (temp, control) = (TempCache::new()?, &context.control);
    control.catch_signals();
    let ledger = Ledger::open_copy(temp.folder(), context);
    let mut driver = Driver::find(request.driver.choice(context)?, &ledger, control)?;
    let (mut planned, mut invalid) = (&cache, 0);
    if !sources.is_empty() {
        if cache.path.exists() {
            // Not `fs::copy`, which would make the copy of a read-only cache read-only.
            let copy =
                || io::copy(&mut File::open(&cache.path)?, &mut File::create(&temp.cache.path)?);
            copy().map_err(Error::file("copy", &cache.path))?;
        }
        (planned, invalid) = (&temp.cache, sources.import(&temp.cache, context)?.len() as u64);
    }
    let snapshot = Snapshot::open(&planned.path)?;
    if has_seeds {
        program_version::warn_of_mismatch(
            &snapshot,
            request.extras.app_version.as_deref(),
            context,
        )?;
    }
    let scope =
        Scope::Wanted { focus: &Focus::default(), derived: request.extras.derive.is_some() };
    let mut plan = Plan::make(&snapshot, scope, driver.stamp().pointer_width)?;
    if plan.pipelines.is_empty() && plan.other_width > 0 {
        driver = driver.bits32(&ledger, control)?;
        plan = Plan::make(&snapshot, scope, driver.stamp().pointer_width)?;
    }
    if let Some(shard) = request.shard {
        shards::restrict(&mut plan, &snapshot, shard, &|| !control.is_interrupted())?;
    }
    let variants = plan.lanes.iter().map(|lane| driver.ask_variant(&lane.profile, control));
    let forecast = Forecast::make(&snapshot, &plan, &variants.collect::<Result<Vec<_>, _>>()?)?;
    if control.is_interrupted() {
        return Err(Error::Interrupted);
    }

    let mut report = Report {
        cache: cache.clone(),
        stamp: driver.known_stamp().into(),
        counts: PlanCounts::default(),
        by_source: [Source::Recorded, Source::Seed, Source::Derived]
            .map(|it| (it, PlanCounts::default()))
            .into(),
        by_kind: [Kind::Graphics, Kind::Compute, Kind::RayTracing, Kind::ShaderObjects]
            .map(|it| (it, PlanCounts::default()))
            .into(),
        invalid,
        dormant: plan.dormant,
        missing_shaders: forecast.missing_shaders.len() as u64,
        expected_seconds: None,
        expected_bytes: None,
        holds: true,
        offenders: Vec::new(),
        self_check: request
            .self_check
            .then(|| import::derive::self_check(&snapshot))
            .transpose()?,
    };
    report.count(
        &snapshot,
        plan.pipelines.iter().copied().zip(forecast.statuses),
        request.max_pending,
        &ledger,
    )?;
    if let Some(past) = ledger.history(&cache.path, driver.stamp().id()) {
        let share = (report.counts.pending - report.counts.waiting) as f64 / past.compiled as f64;
        let jobs = Options::new(request.limits, Share::Half, &context.config).jobs;
        report.expected_seconds = Some(share * past.driver_seconds / jobs as f64);
        report.expected_bytes = Some((share * past.bytes as f64) as u64);
    }
    Ok(report)
}

impl Report {
    /// Counts the pipelines, and names the slowest and most used if too many are pending.
    fn count(
        &mut self,
        snapshot: &Snapshot,
        pipelines: impl Iterator<Item = (Hash, ForecastStatus)>,
        max_pending: Option<u64>,
        ledger: &Ledger,
    ) -> Result<()> {
        let keep_worst = |offenders: &mut Vec<Offender>, kept| {
            offenders.sort_by_key(|it| (Reverse((it.micros, it.uses)), it.identity));
            offenders.truncate(kept);
        };
        for (identity, prospect) in pipelines {
            let Some(usage) = snapshot.usage(identity)? else { continue };
            self.counts.add(prospect);
            self.by_source.entry(usage.source).or_default().add(prospect);
            self.by_kind.entry(usage.kind).or_default().add(prospect);
            if max_pending.is_some() && prospect >= ForecastStatus::ToCompile {
                let micros = ledger.compile_time(identity).map(|time| time.as_micros() as u64);
                self.offenders.push(Offender {
                    identity,
                    kind: usage.kind,
                    name: usage.name,
                    uses: usage.uses,
                    micros,
                });
            }
            if self.offenders.len() > 100 * MAX_OFFENDERS_SHOWN {
                keep_worst(&mut self.offenders, MAX_OFFENDERS_SHOWN);
            }
        }
        self.holds = max_pending.is_none_or(|limit| self.counts.pending + self.invalid <= limit);
        keep_worst(&mut self.offenders, if self.holds { 0 } else { MAX_OFFENDERS_SHOWN });
        Ok(())
    }
}

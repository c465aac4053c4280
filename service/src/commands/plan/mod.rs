//! `vkwarm plan`. It changes nothing: whatever it must import goes into a copy of the cache.

mod text;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io,
    path::PathBuf,
};

use serde::Serialize;
use vkwarm_cache_format::{Snapshot, Source};
use vkwarm_predict::derive::SelfCheck;
use vkwarm_recipe::{Hash, Kind};

use crate::{
    cli::{Common, DriverFlags, JobFlags},
    control::Control,
    driver::Driver,
    engine::{
        forecast::{Forecast, Prospect},
        plan::{Focus, Plan, Scope},
    },
    error::{Error, Result, Status},
    home::{Cache, Home},
    import::{self, Extras, Sketch, Sources},
    launch::{app, steam},
    ledger::Ledger,
    report::{say, summary::StampView},
    resources::Share,
    seeds::versions,
    shards::{self, Shard},
};

/// How many pending pipelines are named when there are too many.
const OFFENDERS_SHOWN: usize = 20;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Seeds, .foz archives, and folders of them, as for `precompile`
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Fail if more pipelines than this are not compiled yet
    #[arg(long, value_name = "N")]
    max_pending: Option<u64>,
    /// Derive each recorded pipeline again without looking at it, and say how that went
    #[arg(long)]
    self_check: bool,
    /// Plan only this part of the work, as for `precompile`
    #[arg(long, value_name = "I/N|auto|auto/N", value_parser = Shard::from_flag)]
    shard: Option<Shard>,
    #[command(flatten)]
    extras: Extras,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    driver: DriverFlags,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Counts {
    total: u64,
    done: u64,
    /// Those that a run would give to a worker, and those that wait for code.
    pending: u64,
    waiting: u64,
    skipped: u64,
}

#[derive(Serialize)]
struct Offender {
    identity: Hash,
    kind: Kind,
    name: Option<String>,
    uses: u64,
    /// How long it took when it was last compiled, on any driver.
    micros: Option<u64>,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    cache: Cache,
    #[serde(flatten)]
    stamp: StampView,
    #[serde(flatten)]
    counts: Counts,
    by_source: BTreeMap<Source, Counts>,
    by_kind: BTreeMap<Kind, Counts>,
    /// The pipelines that the inputs do not hold whole. They are no part of `total`.
    invalid: u64,
    dormant: u64,
    missing_shaders: u64,
    expected_seconds: Option<f64>,
    expected_bytes: Option<u64>,
    holds: bool,
    offenders: Vec<Offender>,
    self_check: Option<SelfCheck>,
}

impl Counts {
    fn add(&mut self, prospect: Prospect) {
        self.total += 1;
        self.done += u64::from(prospect == Prospect::Done);
        self.skipped += u64::from(prospect == Prospect::Skipped);
        self.pending += u64::from(prospect >= Prospect::ToCompile);
        self.waiting += u64::from(prospect == Prospect::Waiting);
    }
}

/// The cache that `precompile` would put `inputs` in.
fn cache_for(inputs: &[PathBuf], common: &Common) -> Result<Cache> {
    if inputs.is_empty() {
        return common.only_existing();
    }
    let apps_of = |input: &PathBuf| match steam::games_in(input) {
        Some(games) => games.into_iter().map(|(app, _)| Some(app)).collect(),
        None => vec![None],
    };
    let mut apps = BTreeSet::from_iter(inputs.iter().flat_map(apps_of));
    match apps.pop_last().flatten() {
        Some(_) if common.named()?.is_some() => common.destination(),
        Some(game) if apps.is_empty() => {
            let home = Home::find()?;
            home.cache_of(&steam::existing_name(game, &app::existing(&home))).checked()
        }
        Some(_) => Err(Error::Usage(
            "a plan is for one cache: name one game's folder, or give --app".into(),
        )),
        None => common.destination(),
    }
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let sources = Sources::find(&arguments.inputs)?.with(&arguments.extras, common.progress)?;
    let cache = cache_for(&arguments.inputs, common)?;
    let has_seeds = !sources.seeds().is_empty();
    let (sketch, control) = (Sketch::new()?, Control::new(None));
    let ledger = Ledger::copy_of_default(sketch.folder());
    let mut driver = Driver::find(arguments.driver.choice()?, &ledger, &control)?;
    let (mut planned, mut invalid) = (&cache, 0);
    if !sources.is_empty() {
        if cache.path.exists() {
            // Not `fs::copy`, which would make the copy of a read-only cache read-only.
            let copy =
                || io::copy(&mut File::open(&cache.path)?, &mut File::create(&sketch.cache.path)?);
            copy().map_err(Error::file("copy", &cache.path))?;
        }
        (planned, invalid) = (&sketch.cache, sources.import(&sketch.cache, &control)?.len() as u64);
    }
    let snapshot = Snapshot::open(&planned.path)?;
    if has_seeds {
        versions::mismatch(&snapshot, arguments.extras.app_version.as_deref())?
            .into_iter()
            .for_each(say::warning);
    }
    let scope = Scope::Wanted { focus: &Focus::default(), derived: arguments.extras.full };
    let mut plan = Plan::make(&snapshot, scope, driver.stamp().pointer_width)?;
    if plan.pipelines.is_empty() && plan.other_width > 0 {
        driver = driver.narrow(&ledger, &control)?;
        plan = Plan::make(&snapshot, scope, driver.stamp().pointer_width)?;
    }
    if let Some(shard) = arguments.shard {
        shards::restrict(&mut plan, &snapshot, shard, &|| !control.is_interrupted())?;
    }
    let variants = plan.lanes.iter().map(|lane| driver.ask_variant(&lane.profile, &control));
    let forecast = Forecast::make(&snapshot, &plan, &variants.collect::<Result<Vec<_>>>()?)?;
    if control.is_interrupted() {
        return Err(Error::Interrupted);
    }

    let mut report = Report {
        cache: cache.clone(),
        stamp: driver.known_stamp().into(),
        counts: Counts::default(),
        by_source: [Source::Recorded, Source::Seed, Source::Derived]
            .map(|it| (it, Counts::default()))
            .into(),
        by_kind: [Kind::Graphics, Kind::Compute, Kind::RayTracing]
            .map(|it| (it, Counts::default()))
            .into(),
        invalid,
        dormant: plan.dormant,
        missing_shaders: forecast.missing_shaders.len() as u64,
        expected_seconds: None,
        expected_bytes: None,
        holds: true,
        offenders: Vec::new(),
        self_check: arguments
            .self_check
            .then(|| import::derive::self_check(&snapshot))
            .transpose()?,
    };
    report.count(
        &snapshot,
        plan.pipelines.iter().copied().zip(forecast.prospects),
        arguments.max_pending,
        &ledger,
    )?;
    if let Some(past) = ledger.history(&cache.path, driver.stamp().id()) {
        let share = (report.counts.pending - report.counts.waiting) as f64 / past.compiled as f64;
        let jobs = arguments.jobs.options(common, Share::Half).jobs;
        report.expected_seconds = Some(share * past.driver_seconds / jobs as f64);
        report.expected_bytes = Some((share * past.bytes as f64) as u64);
    }
    common.print(&report, text::lines);
    Ok(Status::of(report.holds))
}

impl Report {
    /// Counts the pipelines, and names the slowest and most used if too many are pending.
    fn count(
        &mut self,
        snapshot: &Snapshot,
        pipelines: impl Iterator<Item = (Hash, Prospect)>,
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
            if max_pending.is_some() && prospect >= Prospect::ToCompile {
                let micros = ledger.compile_time(identity).map(|time| time.as_micros() as u64);
                self.offenders.push(Offender {
                    identity,
                    kind: usage.kind,
                    name: usage.name,
                    uses: usage.uses,
                    micros,
                });
            }
            if self.offenders.len() > 100 * OFFENDERS_SHOWN {
                keep_worst(&mut self.offenders, OFFENDERS_SHOWN);
            }
        }
        self.holds = max_pending.is_none_or(|limit| self.counts.pending + self.invalid <= limit);
        keep_worst(&mut self.offenders, if self.holds { 0 } else { OFFENDERS_SHOWN });
        Ok(())
    }
}

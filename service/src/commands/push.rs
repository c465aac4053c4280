//! `vkwarm push`. It needs no GPU and no driver.

use std::{ffi::OsString, path::PathBuf};

use bytesize::ByteSize;
use serde::Serialize;
use vkwarm_bundle::{Address, PublicKey, Publication, Remote, SecretKey, Traffic};
use vkwarm_cache_format::{Backend, KnownStamp, Snapshot};

use crate::{
    bundles::{
        self,
        outcome::{self, Failure, Outcome},
        signing_key,
        watch::{TransferFlags, Watch},
    },
    cli::{Common, DriverFlags},
    control::Control,
    driver::Driver,
    engine::owed,
    error::{Error, Result, Status},
    home::Cache,
    ledger::Ledger,
    report::{
        say::{self, count},
        summary::StampView,
    },
    shards::roll::Roll,
    sys,
    targets::{self, Target},
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A folder, or s3://BUCKET/PREFIX
    url: OsString,
    /// The file of the secret key to sign with [default: the key in VKWARM_SIGNING_KEY]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Publish the results of the stamp whose id starts so [default: the cache's only one]
    #[arg(long, value_name = "ID", group = "which")]
    stamp: Option<String>,
    /// Publish the results of this target of the targets file
    #[arg(long, value_name = "NAME", groups = ["which", "from_file"])]
    target: Option<String>,
    /// Publish the results of every target of the targets file, one after another
    #[arg(long, groups = ["which", "from_file"])]
    all_targets: bool,
    /// The targets file [env: VKWARM_TARGETS] [default: targets.toml, here or beside config.toml]
    #[arg(long, value_name = "FILE", requires = "from_file")]
    targets: Option<PathBuf>,
    /// Publish the recordings, and no results
    #[arg(long, group = "which")]
    seed_only: bool,
    /// Leave the shaders' code out of the recordings
    #[arg(long)]
    no_code: bool,
    /// Pack and upload everything anew, whatever is there
    #[arg(long)]
    repack: bool,
    /// Publish a stamp although some of its pipelines are pending
    #[arg(long)]
    allow_incomplete: bool,
    /// Replace what another key has signed, which locks out those who trust only that
    #[arg(long)]
    replace_key: bool,
    #[command(flatten)]
    transfer: TransferFlags,
}

#[derive(Serialize)]
struct Report {
    outcome: Outcome,
    #[serde(flatten)]
    cache: Cache,
    url: String,
    #[serde(flatten)]
    stamp: Option<StampView>,
    key: PublicKey,
    serial: u64,
    pipelines: u64,
    results: u64,
    pending: u64,
    /// How many results the bundle that was there had.
    replaced: Option<u64>,
    bundle_bytes: u64,
    #[serde(flatten)]
    traffic: Traffic,
    retries: u64,
}

/// What came of one of `--all-targets`.
#[derive(Serialize)]
struct TargetReport {
    target: String,
    #[serde(flatten)]
    pushed: Option<Report>,
    #[serde(flatten)]
    failure: Option<Failure>,
}

#[derive(Serialize)]
struct Reports {
    targets: Vec<TargetReport>,
}

/// What the pushes of one command share.
struct Publisher<'a> {
    arguments: &'a Arguments,
    common: &'a Common,
    address: Address,
    key: SecretKey,
    cache: Cache,
    snapshot: Snapshot,
    control: Control,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let (publisher, file) = (Publisher::new(arguments, common)?, arguments.targets.as_deref());
    let pushed = match &arguments.target {
        Some(name) => publisher.push_target(targets::as_written(file, name)?),
        None if arguments.all_targets => {
            return Ok(publisher.push_all(targets::all_as_written(file)?));
        }
        None if arguments.seed_only => publisher.push(None),
        None => publisher.push(Some(arguments.stamp.as_deref().unwrap_or_default())),
    };
    match pushed {
        Ok(report) => common.print(&report, lines),
        Err(error) => return outcome::report_failure(error, common),
    }
    Ok(Status::Done)
}

impl<'a> Publisher<'a> {
    fn new(arguments: &'a Arguments, common: &'a Common) -> Result<Self> {
        let address = bundles::address(&arguments.url)?;
        let (key, cache) = (signing_key::read(arguments.key.as_deref())?, common.only_existing()?);
        cache.merge_leftovers();
        let snapshot = Snapshot::open(&cache.path)?;
        if snapshot.sizes()?.pipelines == 0 {
            return Err(Error::Usage(format!("{} has no pipelines to publish", cache.title())));
        }
        Ok(Self { arguments, common, address, key, cache, snapshot, control: Control::new(None) })
    }

    /// One that fails does not stop the others. The exit code is the highest of theirs.
    fn push_all(&self, all: Vec<Target>) -> Status {
        let (mut reports, mut statuses) = (Vec::new(), Vec::new());
        for target in all.into_iter().take_while(|_| !self.control.is_interrupted()) {
            let (name, pushed) = (target.name.clone(), self.push_target(target));
            if let Err(error) = &pushed {
                say::note(format_args!("error: target {name}: {error}"));
                statuses.push(error.status());
            }
            let failure = pushed.as_ref().err().map(Failure::of);
            reports.push(TargetReport { target: name, pushed: pushed.ok(), failure });
        }
        let pushed = reports.iter().filter_map(|it| Some((&*it.target, it.pushed.as_ref()?)));
        let stamps = pushed.clone().map(|(name, it)| Some((name, it.stamp.as_ref()?.stamp)));
        targets::warn_of_twins(stamps.flatten());
        let headed = |(name, report)| [vec![format!("target {name}:")], lines(report)].concat();
        let text = pushed.flat_map(headed).collect();
        self.common.print(&Reports { targets: reports }, |_| text);
        statuses.extend(self.control.is_interrupted().then_some(Status::Interrupted));
        statuses.into_iter().max_by_key(|&status| status as u8).unwrap_or(Status::Done)
    }

    /// Only a target that gives no stamp has its driver asked.
    fn push_target(&self, target: Target) -> Result<Report> {
        let id = match target.stamp {
            Some(stamp) => stamp.id(),
            None => {
                let (target, targets) = (Some(target.name), self.arguments.targets.clone());
                let choice = DriverFlags { target, targets, ..DriverFlags::default() }.choice()?;
                Driver::find(choice, &Ledger::open_default(), &self.control)?.stamp().id()
            }
        };
        self.push(Some(&id.to_string()))
    }

    /// Publishes the stamp whose id has this `start`, or else only the seed.
    fn push(&self, start: Option<&str>) -> Result<Report> {
        let Self { arguments, common, address, key, cache, snapshot, control } = self;
        let stamp = start.map(|start| stamp(start, snapshot)).transpose()?;
        let pending = stamp.as_ref().map_or(Ok(0), |it| owed::pending(snapshot, &it.stamp))?;
        if pending > 0 && !arguments.allow_incomplete {
            return Err(Error::Incomplete(pending));
        }
        stamp.iter().try_for_each(|known| warn_of_gaps(known, snapshot))?;
        let watch = Watch::new(control, common.progress).pushing();
        let (app, patience) = (bundles::app_of(cache)?, arguments.transfer.patience());
        let remote = Remote::create(address, app, patience, &watch)?;
        let what = Publication {
            snapshot,
            stamp: stamp.as_ref(),
            key,
            code: !arguments.no_code,
            repack: arguments.repack,
            replace_key: arguments.replace_key,
            now: sys::unix_time(),
        };
        let pushed = vkwarm_bundle::push(&remote, &what)?;
        Ok(Report {
            outcome: if pushed.changed { Outcome::Pushed } else { Outcome::Current },
            cache: cache.clone(),
            url: address.to_string(),
            stamp: stamp.map(StampView::from),
            key: key.public(),
            serial: pushed.serial,
            pipelines: pushed.pipelines,
            results: pushed.results,
            pending,
            replaced: pushed.replaced,
            bundle_bytes: pushed.size,
            traffic: remote.traffic(),
            retries: remote.retries(),
        })
    }
}

fn warn_of_gaps(known: &KnownStamp, snapshot: &Snapshot) -> Result<()> {
    let roll = Roll::read(snapshot, known.stamp.id())?;
    let gaps = roll.map_or(0, |roll| roll.missing().len() + roll.unfinished().len());
    if gaps > 0 {
        let shards = count(gaps as u64, "missing or unfinished shard");
        say::warning(format_args!("the build has {shards}, which players will have to compile"));
    }
    Ok(())
}

/// The one stamp with results whose id has this `start`.
fn stamp(start: &str, snapshot: &Snapshot) -> Result<KnownStamp> {
    let (sizes, mut stamps) = (snapshot.sizes()?, snapshot.stamps()?);
    // A `driver-cache` result says only that this machine's driver is warm.
    stamps.retain(|id, known| {
        let mut counts = sizes.stamps.get(id).into_iter().flat_map(|it| it.variants.values());
        known.stamp.backend != Backend::DriverCache && counts.any(|counts| counts.compiled > 0)
    });
    let mut named = stamps.iter().filter(|(id, _)| id.to_string().starts_with(start));
    let problem = match (named.next(), named.next()) {
        (Some((_, only)), None) => return Ok(only.clone()),
        _ if stamps.is_empty() => {
            let advice = "precompile with a driver that gives them out, or use --seed-only";
            return Err(Error::Usage(format!("the cache has no results to publish: {advice}")));
        }
        (None, _) => "the cache has no results for that stamp",
        (Some(_), Some(_)) => "say which stamp with --stamp or --target",
    };
    let describe = |(id, known)| format!("{id} for {}", StampView::from(known));
    let all: Vec<_> = stamps.into_iter().map(describe).collect();
    Err(Error::Usage(format!("{problem}; it has {}", all.join(", and "))))
}

fn lines(report: &Report) -> Vec<String> {
    let Report { url, key, .. } = report;
    let (title, pipelines) = (report.cache.title(), count(report.pipelines, "pipeline"));
    let what = match report.stamp {
        Some(_) => format!("{} for {pipelines}", count(report.results, "result")),
        None => format!("the seed, of {pipelines}"),
    };
    let (sent, size) = (ByteSize(report.traffic.bytes_sent), ByteSize(report.bundle_bytes));
    let deed = match report.outcome {
        Outcome::Current => format!("{title}: {url} is up to date, with {what}"),
        _ => format!("{title}: pushed {what} to {url}; sent {sent} for a bundle of {size}"),
    };
    let mut lines = Vec::from_iter(report.stamp.iter().map(ToString::to_string).chain([deed]));
    lines.extend(
        report.replaced.map(|old| format!("it replaces a bundle of {}", count(old, "result"))),
    );
    if report.pending > 0 {
        lines.push(format!(
            "it leaves {} for players to compile",
            count(report.pending, "pipeline")
        ));
    }
    lines.push(format!("signed by {key}"));
    lines
}

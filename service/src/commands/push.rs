//! `vkwarm push`. It needs no GPU and no driver.

use std::path::PathBuf;

use bytesize::ByteSize;
use serde::Serialize;
use vkwarm_bundle::{Address, PublicKey, Publication, Remote, Traffic};
use vkwarm_cache_format::{Backend, KnownStamp, Snapshot};

use crate::{
    bundles::{
        self,
        outcome::{self, Outcome},
        signing_key,
        watch::{TransferFlags, Watch},
    },
    cli::{Common, DriverFlags},
    control::Control,
    driver::Driver,
    error::{Error, Result, Status},
    home::Cache,
    ledger::Ledger,
    report::{
        say::{self, count},
        summary::StampView,
    },
    shards::roll::Roll,
    sys, targets,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A folder, or s3://BUCKET/PREFIX
    url: String,
    /// The file of the secret key to sign with [default: the key in VKWARM_SIGNING_KEY]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Publish the results of the stamp whose id starts so [default: the cache's only one]
    #[arg(long, value_name = "ID", group = "which")]
    stamp: Option<String>,
    /// Publish the results of this target of the targets file
    #[arg(long, value_name = "NAME", group = "which")]
    target: Option<String>,
    /// The targets file [env: VKWARM_TARGETS] [default: targets.toml, here or beside config.toml]
    #[arg(long, value_name = "FILE", requires = "target")]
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
    bundle_bytes: u64,
    #[serde(flatten)]
    traffic: Traffic,
    retries: u64,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    match push(arguments, common) {
        Ok(report) => common.print(&report, lines),
        Err(error) => return outcome::report_failure(error, common),
    }
    Ok(Status::Done)
}

fn push(arguments: &Arguments, common: &Common) -> Result<Report> {
    let address: Address = bundles::parse(&arguments.url)?;
    let (key, cache) = (signing_key::read(arguments.key.as_deref())?, common.only_existing()?);
    cache.merge_leftovers();
    let snapshot = Snapshot::open(&cache.path)?;
    if snapshot.sizes()?.pipelines == 0 {
        return Err(Error::Usage(format!("{} has no pipelines to publish", cache.title())));
    }
    let control = Control::new(None);
    let stamp = match arguments.seed_only {
        true => None,
        false => Some(stamp(&named_stamp(arguments, &control)?, &snapshot)?),
    };
    stamp.iter().try_for_each(|known| warn_of_gaps(known, &snapshot))?;
    let watch = Watch::new(&control, common.progress).pushing();
    let (app, patience) = (bundles::app_of(&cache)?, arguments.transfer.patience());
    let remote = Remote::create(&address, app, patience, &watch)?;
    let what = Publication {
        snapshot: &snapshot,
        stamp: stamp.as_ref(),
        key: &key,
        code: !arguments.no_code,
        repack: arguments.repack,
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
        bundle_bytes: pushed.size,
        traffic: remote.traffic(),
        retries: remote.retries(),
    })
}

/// How the id of the stamp to publish starts. Only a target that gives none has its driver asked.
fn named_stamp(arguments: &Arguments, control: &Control) -> Result<String> {
    let Some(name) = &arguments.target else {
        return Ok(arguments.stamp.clone().unwrap_or_default());
    };
    if let Some(stamp) = targets::as_written(arguments.targets.as_deref(), name)?.stamp {
        return Ok(stamp.id().to_string());
    }
    let (target, targets) = (arguments.target.clone(), arguments.targets.clone());
    let choice = DriverFlags { target, targets, ..DriverFlags::default() }.choice()?;
    Ok(Driver::find(choice, &Ledger::open_default(), control)?.stamp().id().to_string())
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
    report.stamp.iter().map(ToString::to_string).chain([deed, format!("signed by {key}")]).collect()
}

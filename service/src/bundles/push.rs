//! Publishing a stamp's results, or only the recordings. It needs no GPU and no driver.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use serde::Serialize;
use vkwarm_bundle::{Address, PublicKey, Publication, Remote, RetryPolicy, SecretKey, Traffic};
use vkwarm_cache_format::{Backend, KnownStamp, Snapshot};
use vkwarm_coordinator::{
    driver::{Driver, DriverRequest},
    plan::{pending, unkeyed},
    shards::shard_record::ShardRecord,
    targets::{self, Target},
};
use vkwarm_store::{Cache, CacheSelection, Context, ledger::Ledger, lock, repair, time};

use super::{arguments, outcome::Outcome, signing_key, transfer_watcher::TransferWatcher};
use crate::{
    error::{Error, Result},
    notice::Notice,
    report::StampView,
};

/// The report of a push.
#[derive(Serialize)]
pub struct Report {
    pub outcome: Outcome,
    #[serde(flatten)]
    pub cache: Cache,
    pub url: String,
    #[serde(flatten)]
    pub stamp: Option<StampView>,
    pub key: PublicKey,
    pub serial: u64,
    pub pipelines: u64,
    pub results: u64,
    pub pending: u64,
    /// How many results the replaced bundle had, if this push replaced one.
    pub replaced: Option<u64>,
    pub bundle_bytes: u64,
    #[serde(flatten)]
    pub traffic: Traffic,
    pub retries: u64,
}

/// How to publish. The fields are those of `vkwarm push`'s flags.
pub struct PushOptions {
    pub no_code: bool,
    pub repack: bool,
    pub allow_incomplete: bool,
    pub replace_key: bool,
    pub retry_policy: RetryPolicy,
    pub targets_file: Option<PathBuf>,
}

/// The address, signing key and cache that all the pushes of one command share.
pub struct Publisher<'a> {
    options: PushOptions,
    address: Address,
    key: SecretKey,
    cache: Cache,
    snapshot: Snapshot,
    context: &'a Context,
}

impl<'a> Publisher<'a> {
    /// A publisher to `url` that signs with the key in `key_file`, or else in `VKWARM_SIGNING_KEY`.
    pub fn new(
        url: &OsStr,
        key_file: Option<&Path>,
        options: PushOptions,
        caches: CacheSelection,
        context: &'a Context,
    ) -> Result<Self> {
        let address = arguments::address(url)?;
        let (key, cache) =
            (signing_key::read(key_file, &context.startup)?, caches.only_existing()?);
        repair::before_writing(&cache, &Ledger::open(context), context);
        lock::merge_parts_unless_busy(&cache, context);
        let snapshot = Snapshot::open(&cache.path)?;
        if snapshot.sizes()?.pipelines == 0 {
            return Err(Error::Usage(format!("{} has no pipelines to publish", cache.title())));
        }
        context.control.catch_signals();
        Ok(Self { options, address, key, cache, snapshot, context })
    }

    /// Publishes every target of the targets file, and returns each one's name and result. A target
    /// that fails is passed to `on_failure` at once, and does not stop the others.
    pub fn push_all_targets(
        &self,
        on_failure: impl Fn(&str, &Error),
    ) -> Result<Vec<(String, Result<Report>)>> {
        let all = targets::all_as_written(self.options.targets_file.as_deref(), self.context)?;
        let reached = all.into_iter().take_while(|_| !self.context.control.is_interrupted());
        let results = Vec::from_iter(reached.map(|target| {
            let name = target.name.clone();
            let pushed = self.push_target(target).inspect_err(|error| on_failure(&name, error));
            (name, pushed)
        }));
        let stamps = results.iter().filter_map(|(name, pushed)| {
            Some((&**name, pushed.as_ref().ok()?.stamp.as_ref()?.stamp))
        });
        targets::warn_of_equal_stamps(stamps, self.context);
        Ok(results)
    }

    /// Publishes the results of `target`. Its driver is probed only if the targets file gives no
    /// stamp.
    pub fn push_target(&self, target: Target) -> Result<Report> {
        let id = match target.stamp {
            Some(stamp) => stamp.id(),
            None => {
                let (target, targets_file) = (Some(target.name), self.options.targets_file.clone());
                let choice = DriverRequest { target, targets_file, ..DriverRequest::default() }
                    .choice(self.context)?;
                Driver::find(choice, &Ledger::open(self.context), &self.context.control)?
                    .stamp()
                    .id()
            }
        };
        self.push(Some(&id.to_string()))
    }

    /// Publishes the stamp whose id begins with `start`. With `None`, it publishes only the seed.
    pub fn push(&self, start: Option<&str>) -> Result<Report> {
        let Self { options, address, key, cache, snapshot, context } = self;
        let stamp = start.map(|start| stamp(start, snapshot)).transpose()?;
        let pending =
            stamp.as_ref().map_or(Ok(0), |it| pending::count_pending(snapshot, &it.stamp))?;
        if pending > 0 && !options.allow_incomplete {
            return Err(Error::Incomplete(pending));
        }
        stamp.iter().try_for_each(|known| warn_of_gaps(known, snapshot, context))?;
        let watcher = TransferWatcher::new(context).pushing();
        let (app, retry_policy) = (arguments::app_of(cache)?, options.retry_policy);
        let remote =
            Remote::for_writing(address, &context.startup.variables, app, retry_policy, &watcher)?;
        let what = Publication {
            snapshot,
            stamp: stamp.as_ref(),
            key,
            code: !options.no_code,
            repack: options.repack,
            replace_key: options.replace_key,
            now: time::unix_now(),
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

/// Warns of what players will have to compile although nothing is pending.
fn warn_of_gaps(known: &KnownStamp, snapshot: &Snapshot, context: &Context) -> Result<()> {
    let record = ShardRecord::read(snapshot, known.stamp.id())?;
    let gaps = record.map_or(0, |record| record.missing().len() + record.unfinished().len());
    if gaps > 0 {
        context.notify(Notice::ShardsLacking(gaps as u64));
    }
    let unkeyed = unkeyed::count(snapshot, known.stamp.id())?;
    if unkeyed > 0 {
        context.notify(Notice::UnkeyedResultsPushed(unkeyed));
    }
    Ok(())
}

/// The only stamp that has results and whose id begins with `start`.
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

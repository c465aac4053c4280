//! Taking a bundle, or else a seed, into a cache.

use std::ffi::{OsStr, OsString};

use bytesize::ByteSize;
use serde::Serialize;
use vkwarm_bundle::{
    Addition, Address, Mismatch, NewerSeed, Offer, PublicKey, PullOptions, Remote, RetryPolicy,
    Staged, Traffic,
};
use vkwarm_cache_format::{Backend, Folder, KnownStamp, Record, Snapshot};
use vkwarm_coordinator::{
    driver::{Driver, DriverRequest},
    plan::unkeyed,
    workers::{Width, has_32_bit_profile},
};
use vkwarm_store::{
    Cache, Context, Home, backup, damaged_parts,
    import::{Batch, BatchStop},
    ledger::Ledger,
    pause::Announcement,
    quota, repair,
    text::count,
};

use super::{
    arguments, bundles_toml::Settings, outcome::Outcome, transfer_watcher::TransferWatcher,
};
use crate::{
    error::{Error, Result},
    notice::Notice,
    report::StampView,
};

/// The address to pull from, and the options of the pull.
pub struct Request {
    pub address: Address,
    pub trusted: Vec<PublicKey>,
    pub retry_policy: RetryPolicy,
    pub allow_older: bool,
    /// Whether to fetch again the records that an earlier pull brought and the cache has since
    /// lost.
    pub restore: bool,
}

impl Request {
    /// The request of `vkwarm pull` for `app`: from `url`, or else from the app's configured URL.
    /// `trusted` has public keys, or their files, in addition to those in the settings.
    pub fn explicit(
        app: &str,
        url: Option<&OsStr>,
        trusted: &[OsString],
        retry_policy: RetryPolicy,
        allow_older: bool,
        home: &Home,
    ) -> Result<Self> {
        let settings = Settings::load(home)?;
        let address = match url {
            Some(url) => arguments::address(url)?,
            None => settings.address_of(app)?.ok_or_else(|| {
                Error::Usage(format!(
                    "{app:?} has no URL: give one here, or with `vkwarm remote set`"
                ))
            })?,
        };
        let mut keys = settings.trusted_for(app);
        for key in trusted {
            keys.push(arguments::key_to_trust(key)?);
        }

        Ok(Self { address, trusted: keys, retry_policy, allow_older, restore: true })
    }
}

/// The report of a pull.
#[derive(Serialize)]
pub struct Pulled {
    pub outcome: Outcome,
    #[serde(flatten)]
    cache: Cache,
    url: String,
    #[serde(flatten)]
    stamp: StampView,
    key: PublicKey,
    serial: u64,
    pipelines: u64,
    results: u64,
    bundle_bytes: u64,
    #[serde(flatten)]
    traffic: Traffic,
    retries: u64,
    nearest: Option<Mismatch>,
    newer_seed: Option<NewerSeed>,
}

/// Pulls for a driver, and for its 32-bit build where the cache needs that. Of two pulls, it returns
/// the one that found a bundle, or else the first.
pub fn pull_for_driver(
    cache: &Cache,
    driver: &DriverRequest,
    request: &Request,
    context: &Context,
) -> Result<Pulled> {
    context.control.catch_signals();
    let (_announcement, ledger) = (Announcement::new([cache], context), Ledger::open(context));
    let driver = Driver::find(driver.choice(context)?, &ledger, &context.control)?;
    driver.remember(&ledger);
    repair::before_writing(cache, &ledger, context);
    let pull_for = |it: &Driver| -> Result<Pulled> {
        let pulled = pull(cache, it.known_stamp(), request, context)?;
        if cache.is_in_home && pulled.outcome != Outcome::Current {
            context.or_warn(backup::update(cache, backup::MAX_QUICK_BYTES, &ledger, context));
            quota::apply_to_all_apps(context);
        }
        Ok(pulled)
    };
    let own = pull_for(&driver)?;
    let count_unkeyed = |snapshot| unkeyed::count(&snapshot, driver.stamp().id());
    if let Ok(unkeyed @ 1..) = Snapshot::open(&cache.path).and_then(count_unkeyed) {
        context.notify(Notice::UnkeyedResultsHeld(unkeyed));
    }
    damaged_parts::report(cache, context);
    let Some(bits32) = bits32_driver(cache, &driver, context) else { return Ok(own) };
    let bits32 = pull_for(&bits32)?;
    if own.outcome == Outcome::Seed && bits32.outcome != Outcome::Seed {
        return Ok(bits32);
    }
    let lines = bits32.lines().into_iter().map(|line| format!("32-bit: {line}"));
    context.notify(Notice::Summary(lines.collect()));
    Ok(own)
}

/// Pulls the bundle for the stamp `known` into `cache`. The cache is not changed until the whole
/// download has been verified.
pub fn pull(
    cache: &Cache,
    known: KnownStamp,
    request: &Request,
    context: &Context,
) -> Result<Pulled> {
    let watcher = TransferWatcher::new(context).filling(Folder::of(&cache.path).path().into());
    let Request { address, trusted, retry_policy, allow_older, restore } = request;
    let (environment, app) = (&context.startup.variables, arguments::app_of(cache)?);
    let remote = Remote::for_reading(address, environment, app, *retry_policy, &watcher)?;
    let (stamp, allow_older, restore) = (&known.stamp, *allow_older, *restore);
    let offer = Offer::find(&remote, PullOptions { stamp, trusted, allow_older, restore });
    let offer = offer.map_err(|error| watcher.explain(error))?;
    let nearest = offer.mismatch(&remote);
    let staged = offer.stage(&remote, &cache.path).map_err(|error| watcher.explain(error))?;
    watcher.end();
    let newer_seed = staged.newer_seed().unwrap_or_else(|error| {
        context.notify(Notice::SeedNotPulled(error.to_string()));
        None
    });
    let is_new = !staged.is_empty();
    if is_new {
        store_staged(&staged, cache, offer.results().map(|_| &known), context)?;
    }
    staged.clear();
    if is_new {
        quota::apply_to_cache(cache, context);
    }
    Ok(Pulled {
        outcome: match offer.results() {
            None => Outcome::Seed,
            Some(_) if is_new => Outcome::Pulled,
            Some(_) => Outcome::Current,
        },
        cache: cache.clone(),
        url: address.to_string(),
        stamp: known.clone().into(),
        key: offer.signer(),
        serial: offer.serial(),
        pipelines: offer.pipelines(),
        results: offer.results().unwrap_or(0),
        bundle_bytes: offer.size(),
        traffic: remote.traffic(),
        retries: remote.retries(),
        nearest,
        newer_seed,
    })
}

/// The 32-bit build of `driver`, if there is one and the cache is of a 32-bit program. An empty
/// cache does not tell, so pull for `driver` first.
pub fn bits32_driver(cache: &Cache, driver: &Driver, context: &Context) -> Option<Driver> {
    let is_own = driver.choice.width == Width::Own && driver.choice.target.is_none();
    let is_wanted = is_own && has_32_bit_profile(&Snapshot::open(&cache.path).ok()?).ok()?;
    is_wanted.then(|| driver.bits32(&Ledger::open(context), &context.control).ok())?
}

fn store_staged(
    staged: &Staged,
    cache: &Cache,
    stamp: Option<&KnownStamp>,
    context: &Context,
) -> Result<()> {
    let mut batch = Batch::begin(&cache.path, context)?;
    let stamped = stamp.map_or(Ok(false), |known| batch.put(&Record::Stamp(known.clone())));
    let mut add = |addition| match addition {
        Addition::Record(record) => batch.put(&record).map(drop),
        Addition::FormerName { former, current } => batch.put_former_name(former, current),
    };
    stamped.map_err(error_of_stop)?;
    staged.additions(|addition| add(addition).map_err(error_of_stop))?;
    Ok(batch.finish()?)
}

fn error_of_stop(stop: BatchStop) -> Error {
    match stop {
        BatchStop::Stopped => Error::Interrupted,
        BatchStop::Failed(error) => error.into(),
    }
}

impl Pulled {
    /// The pull's result as lines of text.
    pub fn lines(&self) -> Vec<String> {
        let (title, url) = (self.cache.title(), &self.url);
        let (pipelines, results) =
            (count(self.pipelines, "pipeline"), count(self.results, "result"));
        let (fetched, size) = (ByteSize(self.traffic.bytes_received), ByteSize(self.bundle_bytes));
        let why = match &self.nearest {
            _ if self.stamp.backend == Backend::DriverCache => "it gives out no results".into(),
            Some(nearest) => nearest.to_string(),
            None => "no other driver's was found either".into(),
        };
        let mut lines = match self.outcome {
            Outcome::Seed => vec![
                format!("{title}: {url} has no bundle for this driver; {why}"),
                format!(
                    "{title}: has the seed, of {pipelines}, to compile here; fetched {fetched}"
                ),
            ],
            Outcome::Current => vec![format!("{title}: up to date with {url}, at {results}")],
            _ => vec![format!(
                "{title}: pulled {results} for {pipelines} from {url}; fetched {fetched} for a bundle of {size}"
            )],
        };
        lines.extend(self.newer_seed.map(|seed| {
            let pipelines = count(seed.pipelines, "pipeline");
            format!("{title}: also has the newer seed, of {pipelines}; what the bundle lacks is compiled here")
        }));
        lines
    }
}

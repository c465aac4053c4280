//! Taking a bundle, or else a seed, into a cache.

use bytesize::ByteSize;
use serde::Serialize;
use vkwarm_bundle::{
    Addition, Address, Mismatch, Offer, Patience, PublicKey, Remote, Staged, Terms, Traffic,
};
use vkwarm_cache_format::{Backend, Folder, KnownStamp, Record, Snapshot};

use super::{outcome::Outcome, watch::Watch};
use crate::{
    control::Control,
    disk,
    driver::Driver,
    engine::has_narrow,
    error::{Error, Result},
    home::Cache,
    import::{Batch, Halt},
    ledger::Ledger,
    report::{progress::Style, say::count, summary::StampView},
    workers::Width,
};

/// Where from, and on what terms.
pub struct Request {
    pub address: Address,
    pub trusted: Vec<PublicKey>,
    pub patience: Patience,
    pub allow_older: bool,
    /// Whether to fetch again what the cache has had and lost.
    pub restore: bool,
}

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
}

/// Brings `cache` up to date for `known`. The cache is not touched until all has been checked.
pub fn pull(
    cache: &Cache,
    known: KnownStamp,
    request: &Request,
    control: &Control,
    style: Style,
) -> Result<Pulled> {
    let watch = Watch::new(control, style).filling(Folder::of(&cache.path).path().into());
    let Request { address, trusted, patience, allow_older, restore } = request;
    let remote = Remote::open(address, super::app_of(cache)?, *patience, &watch)?;
    let (stamp, allow_older, restore) = (&known.stamp, *allow_older, *restore);
    let offer = Offer::find(&remote, Terms { stamp, trusted, allow_older, restore });
    let offer = offer.map_err(|error| watch.explain(error))?;
    let nearest = offer.mismatch(&remote);
    let staged = offer.stage(&remote, &cache.path).map_err(|error| watch.explain(error))?;
    watch.end();
    let is_new = !staged.is_empty();
    if is_new {
        take_in(&staged, cache, offer.results().map(|_| &known), control)?;
    }
    staged.clear();
    if is_new {
        disk::upkeep(cache, control);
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
    })
}

/// The 32-bit build of `driver`, if there is one and the cache is of a 32-bit program. An empty
/// cache does not tell, so pull for `driver` first.
pub fn narrow_driver(cache: &Cache, driver: &Driver, control: &Control) -> Option<Driver> {
    let is_own = driver.choice.width == Width::Own && driver.choice.target.is_none();
    let is_wanted = is_own && has_narrow(&Snapshot::open(&cache.path).ok()?).ok()?;
    is_wanted.then(|| driver.narrow(&Ledger::open_default(), control).ok())?
}

fn take_in(
    staged: &Staged,
    cache: &Cache,
    stamp: Option<&KnownStamp>,
    control: &Control,
) -> Result<()> {
    let mut batch = Batch::begin(&cache.path, control)?;
    let stamped = stamp.map_or(Ok(false), |known| batch.put(&Record::Stamp(known.clone())));
    let add = |addition| match addition {
        Addition::Record(record) => batch.put(&record).map(drop),
        Addition::FormerName { former, current } => batch.put_former_name(former, current),
    };
    match stamped.and_then(|_| staged.additions(add)) {
        Ok(()) => batch.finish(),
        Err(Halt::Stopped) => Err(Error::Interrupted),
        Err(Halt::Failed(error)) => Err(error),
    }
}

impl From<vkwarm_bundle::Error> for Halt {
    fn from(error: vkwarm_bundle::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl Pulled {
    /// What happened, for people.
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
        match self.outcome {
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
        }
    }
}

//! A program's recent launches, which its cache keeps.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Record, Result, Snapshot, Writer};
use vkwarm_protocol::launch::{Counts, DeviceReport, Launch};
use vkwarm_recipe::Hash;

use crate::{notes, time};

/// The key of the cache's note that holds the [`History`].
const NOTE: &str = "launches";
const MAX_LAUNCHES: usize = 20;

/// One launch that has ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PastLaunch {
    /// When it ended, in Unix seconds.
    pub ended: u64,
    /// The UUID of the GPU on which it created most pipelines.
    pub gpu: Option<Hash>,
    /// The ids of its devices' profiles.
    pub profiles: BTreeSet<Hash>,
    /// The generations that it recorded under.
    pub generations: BTreeSet<Hash>,
    /// How many pipelines were served from the cache.
    pub hits: u64,
    /// How many pipelines were looked up in the cache, and had no result.
    pub misses: u64,
    /// How many creations cost compile time unless served. It is 0 if vkwarm 0.1 stored the launch.
    pub costly: u64,
    /// How many pipelines were recorded that the cache did not have.
    pub recorded: u64,
    /// How many shader module identifiers named no known shader.
    pub unknown_identifiers: u64,
}

/// What a cache remembers of launches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    /// The latest launches that made a device, the latest first.
    pub launches: Vec<PastLaunch>,
    /// The explanation printed at the end of the latest launch, even if that launch made no device.
    pub explanation: Vec<String>,
    /// The generations for which a launch has already asked the program for shader code in place of
    /// module identifiers. Each generation is asked once.
    pub taught: BTreeSet<Hash>,
}

/// How much compiling the recent launches were spared.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Served {
    /// The share of the `costly` creations that were hits. `None` if `costly` is 0.
    pub served_rate: Option<f64>,
    /// The creations that cost compile time unless served.
    pub costly: u64,
    /// How many of the `costly` creations went to the driver without a look-up in the cache.
    pub passed_through: u64,
}

/// When the last launch of the cache at `path` ended, in Unix seconds.
pub fn last_played(path: &std::path::Path) -> Option<u64> {
    let history = History::read(&Snapshot::open_without_salvage(path).ok()?).ok()?;
    history.launches.first().map(|past| past.ended)
}

impl History {
    /// The history in a cache.
    pub fn read(snapshot: &Snapshot) -> Result<Self> {
        Ok(notes::read(snapshot, NOTE)?.unwrap_or_default())
    }

    /// The record that stores it.
    pub fn record(&self) -> Record {
        notes::record(NOTE, self)
    }

    /// Adds the latest launch.
    pub fn push(&mut self, launch: PastLaunch) {
        self.launches.insert(0, launch);
        self.launches.truncate(MAX_LAUNCHES);
    }

    /// The share of the recent launches' look-ups that were hits. `None` if there was no look-up.
    pub fn hit_rate(&self) -> Option<f64> {
        let sum = |count: fn(&PastLaunch) -> u64| {
            self.launches.iter().map(|past| count(past) as f64).sum::<f64>()
        };
        let (hits, misses) = (sum(|past| past.hits), sum(|past| past.misses));
        (hits + misses > 0.0).then(|| hits / (hits + misses))
    }

    /// The hits, the creations that cost compile time and how many of those passed through, over the
    /// launches that counted them.
    pub fn served(&self) -> Served {
        let counted = || self.launches.iter().filter(|past| past.costly > 0);
        let sum = |count: fn(&PastLaunch) -> u64| counted().map(count).fold(0, u64::saturating_add);
        let (hits, costly) = (sum(|past| past.hits), sum(|past| past.costly));
        Served {
            served_rate: (costly > 0).then(|| hits as f64 / costly as f64),
            costly,
            passed_through: costly.saturating_sub(hits.saturating_add(sum(|past| past.misses))),
        }
    }

    /// Whether the latest launch named shaders by module identifiers that the cache does not know,
    /// and its generations have not all been asked for shader code yet.
    pub fn needs_shader_code(&self) -> bool {
        let was_never_asked = |past: &PastLaunch| !past.generations.is_subset(&self.taught);
        self.launches
            .first()
            .is_some_and(|last| last.unknown_identifiers > 0 && was_never_asked(last))
    }
}

/// Adds a launch that has ended to a cache's history, and merges the parts that it recorded.
/// `asked_for_code` says whether the program was asked for shader code in place of module
/// identifiers.
pub fn remember(
    mut writer: Writer,
    launch: &Launch,
    explanation: &[String],
    asked_for_code: bool,
) -> Result<()> {
    let mut history = History::read(&writer.snapshot()?)?;
    history.explanation = explanation.into();
    if let Some(busiest) = devices_in_use(launch).max_by_key(|device| device.counts.created) {
        let counts = launch.counts();
        let Counts { hits, misses, recorded, unknown_identifiers, .. } = counts;
        let past = PastLaunch {
            ended: time::unix_now(),
            gpu: Some(busiest.device_uuid),
            profiles: devices_in_use(launch).map(|device| device.profile.id()).collect(),
            generations: devices_in_use(launch).map(|device| device.generation.id()).collect(),
            hits,
            misses,
            costly: counts.costly(),
            recorded,
            unknown_identifiers,
        };
        history.taught.extend(
            past.generations.iter().filter(|_| asked_for_code && busiest.counts.created > 0),
        );
        history.push(past);
    }
    writer.put(&history.record())?;
    writer.merge_all().map(drop)
}

/// The devices of a launch, less those that the program made only to look at the GPU.
pub fn devices_in_use(launch: &Launch) -> impl Iterator<Item = &DeviceReport> {
    let was_used =
        |counts: &Counts| counts.created + counts.handed_over + counts.compile_required > 0;
    let any_was = launch.devices.values().any(|device| was_used(&device.counts));
    launch
        .devices
        .values()
        .filter(move |device| was_used(&device.counts) || !device.finished || !any_was)
}

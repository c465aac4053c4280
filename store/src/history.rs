//! A program's recent launches, which its cache keeps.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Record, Result, Snapshot, Writer};
use vkwarm_protocol::launch::{Counts, DeviceReport, Launch};
use vkwarm_recipe::Hash;

use crate::{notes, time};

const NOTE: &str = "launches";
const KEPT: usize = 20;

/// One launch that has ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Past {
    /// When it ended, in Unix seconds.
    pub ended: u64,
    /// The UUID of the GPU on which it created most pipelines.
    pub gpu: Option<Hash>,
    /// The profiles of its devices.
    pub profiles: BTreeSet<Hash>,
    /// The generations that it recorded under.
    pub generations: BTreeSet<Hash>,
    /// The pipelines that were served.
    pub hits: u64,
    /// Those that could have been, and were not.
    pub misses: u64,
    /// The creations that cost compile time unless served; 0 where vkwarm 0.1 noted the launch.
    pub costly: u64,
    /// Those that were new to the cache.
    pub recorded: u64,
    /// The module identifiers that named no known shader.
    pub unknown_identifiers: u64,
}

/// What a cache remembers of launches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    /// The latest launches that made a device, the latest first.
    pub launches: Vec<Past>,
    /// What was said at the end of the very latest, even if it made none.
    pub explanation: Vec<String>,
    /// The generations that have had their one launch in which to send their shaders' code.
    pub taught: BTreeSet<Hash>,
}

/// How much compiling the recent launches were spared.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Served {
    /// The share of `costly` that were hits, if there were any.
    pub served_rate: Option<f64>,
    /// The creations that cost compile time unless served.
    pub costly: u64,
    /// Those of them that were not looked up.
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
    pub fn push(&mut self, launch: Past) {
        self.launches.insert(0, launch);
        self.launches.truncate(KEPT);
    }

    /// The share of the pipelines that could be served that were, if there were any.
    pub fn hit_rate(&self) -> Option<f64> {
        let sum = |count: fn(&Past) -> u64| {
            self.launches.iter().map(|past| count(past) as f64).sum::<f64>()
        };
        let (hits, misses) = (sum(|past| past.hits), sum(|past| past.misses));
        (hits + misses > 0.0).then(|| hits / (hits + misses))
    }

    /// The hits, the creations that cost compile time and how many of those passed through, over the
    /// launches that counted them.
    pub fn served(&self) -> Served {
        let counted = || self.launches.iter().filter(|past| past.costly > 0);
        let sum = |count: fn(&Past) -> u64| counted().map(count).fold(0, u64::saturating_add);
        let (hits, costly) = (sum(|past| past.hits), sum(|past| past.costly));
        Served {
            served_rate: (costly > 0).then(|| hits as f64 / costly as f64),
            costly,
            passed_through: costly.saturating_sub(hits.saturating_add(sum(|past| past.misses))),
        }
    }

    /// Whether the program named shaders by identifiers that we do not know, and has not yet been
    /// asked for their code.
    pub fn needs_teaching(&self) -> bool {
        let untaught = |past: &Past| !past.generations.is_subset(&self.taught);
        self.launches.first().is_some_and(|last| last.unknown_identifiers > 0 && untaught(last))
    }
}

/// Adds a launch that has ended to a cache, with what it recorded. `taught` says whether it was
/// asked for its shaders' code.
pub fn remember(
    mut writer: Writer,
    launch: &Launch,
    explanation: &[String],
    taught: bool,
) -> Result<()> {
    let mut history = History::read(&writer.snapshot()?)?;
    history.explanation = explanation.into();
    if let Some(busiest) = devices_in_use(launch).max_by_key(|device| device.counts.created) {
        let counts = launch.counts();
        let Counts { hits, misses, recorded, unknown_identifiers, .. } = counts;
        let past = Past {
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
        history
            .taught
            .extend(past.generations.iter().filter(|_| taught && busiest.counts.created > 0));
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

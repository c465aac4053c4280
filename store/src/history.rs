//! A program's recent launches, which its cache keeps.
//!
//! A launch leaves its [`Entry`] in a part, which needs no lock, and a merge makes that a note of its
//! own. Several such notes are folded into the note of the whole history at once, so that a launch
//! seldom writes the earlier ones again.

use std::{
    collections::BTreeSet,
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Folder, Record, Result, Snapshot, Writer};
use vkwarm_protocol::launch::{Counts, DeviceReport, Launch};
use vkwarm_recipe::Hash;

use crate::{notes, time};

/// The key of the cache's note that holds the [`History`].
const NOTE: &str = "launches";
/// The keys of the notes that each hold an [`Entry`] start with this, and sort in the order of the
/// launches. Only a key under [`Record::LAYER_NOTES`] may come from a part.
const ENTRY_PREFIX: &str = "layer/launch/";
/// How many launches the history keeps.
pub const MAX_LAUNCHES: usize = 20;
const MAX_UNFOLDED_ENTRIES: usize = 7;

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
    /// What the player felt of it.
    #[serde(flatten)]
    pub felt: Felt,
}

/// What the player felt of a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Felt {
    /// `None` if the program presented nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frames: Option<Frames>,
    /// The compile time that its hits saved, in microseconds, if any is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved_micros: Option<u64>,
    /// The number of its [stored timelines](crate::timelines), if it has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<u64>,
}

/// The frames of a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frames {
    /// How many there were. A frame runs from one present to the next.
    pub count: u64,
    /// The frames of at least 2.5 times the moving average and 20 ms.
    pub stutters: u64,
    /// The stutters that spent at least half of their extra time waiting for pipelines.
    pub pipeline_stutters: u64,
    /// How long frames waited for pipelines, in microseconds.
    pub blocked_micros: u64,
}

impl Frames {
    /// Counts one frame.
    pub fn add(&mut self, is_stutter: bool, is_pipeline_stutter: bool, blocked_micros: u64) {
        self.count += 1;
        self.stutters += u64::from(is_stutter);
        self.pipeline_stutters += u64::from(is_pipeline_stutter);
        self.blocked_micros = self.blocked_micros.saturating_add(blocked_micros);
    }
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
pub fn last_played(path: &Path) -> Option<u64> {
    let history = History::read(&Snapshot::open_without_salvage(path).ok()?).ok()?;
    history.launches.first().map(|past| past.ended)
}

impl History {
    /// The history in a cache.
    pub fn read(snapshot: &Snapshot) -> Result<Self> {
        let mut history: Self = notes::read(snapshot, NOTE)?.unwrap_or_default();
        let entries = snapshot.notes(ENTRY_PREFIX)?.into_values();
        for entry in entries.filter_map(|bytes| serde_json::from_slice::<Entry>(&bytes).ok()) {
            history.explanation = entry.explanation;
            history.taught.extend(entry.taught);
            entry.launch.into_iter().for_each(|launch| history.push(launch));
        }
        Ok(history)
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

/// What one launch adds to the [`History`].
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// `None` if it made no device.
    launch: Option<PastLaunch>,
    explanation: Vec<String>,
    taught: BTreeSet<Hash>,
}

impl Entry {
    /// The entry of a launch that has just ended. `asked_for_code` says whether the program was
    /// asked for shader code in place of module identifiers.
    pub fn new(launch: &Launch, explanation: &[String], asked_for_code: bool) -> Self {
        let mut entry = Self { explanation: explanation.into(), ..Self::default() };
        if let Some(busiest) = devices_in_use(launch).max_by_key(|device| device.counts.created) {
            let counts = launch.counts();
            let Counts { hits, misses, recorded, unknown_identifiers, .. } = counts;
            let past = entry.launch.insert(PastLaunch {
                ended: time::unix_now(),
                gpu: Some(busiest.device_uuid),
                profiles: devices_in_use(launch).map(|device| device.profile.id()).collect(),
                generations: devices_in_use(launch).map(|device| device.generation.id()).collect(),
                hits,
                misses,
                costly: counts.costly(),
                recorded,
                unknown_identifiers,
                felt: Felt::default(),
            });
            if asked_for_code && busiest.counts.created > 0 {
                entry.taught = past.generations.clone();
            }
        }
        entry
    }

    /// The same entry, with the launch's end in Unix seconds and what the player `felt` of it.
    pub fn with(mut self, ended: u64, felt: Felt) -> Self {
        self.launch.iter_mut().for_each(|past| (past.ended, past.felt) = (ended, felt));
        self
    }

    /// Writes the entry to a part of the cache at `path`. The next merge adds it to the history.
    pub fn leave_in_part(&self, path: &Path) -> Result<()> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        // The entry comes after those in the cache, even if the clock has been set back.
        let number = last_entry_number(path).map_or(now, |last| now.max(last.saturating_add(1)));
        let mut part = Folder::of(path).create_layer_part()?;
        part.put(&notes::record(format!("{ENTRY_PREFIX}{number:020}"), self))?;
        part.sync()
    }
}

fn last_entry_number(path: &Path) -> Option<u128> {
    let entries = Snapshot::open_without_salvage(path).ok()?.notes(ENTRY_PREFIX).ok()?;
    entries.last_key_value()?.0.strip_prefix(ENTRY_PREFIX)?.parse().ok()
}

/// Replaces the committed entries by one note of the whole history, if there are many.
pub fn fold_entries(writer: &mut Writer) -> Result<()> {
    let snapshot = writer.snapshot()?;
    let removals = notes::removals(&snapshot, ENTRY_PREFIX)?;
    if removals.len() > MAX_UNFOLDED_ENTRIES {
        for record in removals.iter().chain([&History::read(&snapshot)?.record()]) {
            writer.put(record)?;
        }
    }
    writer.commit()
}

/// The devices of a launch, less those that the program made only to look at the GPU.
pub fn devices_in_use(launch: &Launch) -> impl Iterator<Item = &DeviceReport> {
    let was_used = |counts: &Counts| counts.attempts() > 0;
    let any_was = launch.devices.values().any(|device| was_used(&device.counts));
    launch
        .devices
        .values()
        .filter(move |device| was_used(&device.counts) || !device.finished || !any_was)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_keep_their_order_and_count_once_whether_or_not_they_are_folded() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("cache");
        let mut writer = Writer::open(&path).unwrap();
        for hits in 1..=10 {
            let launch = Some(PastLaunch { hits, ..PastLaunch::default() });
            let entry = Entry { launch, explanation: vec![hits.to_string()], ..Entry::default() };
            entry.leave_in_part(&path).unwrap();
            if hits % 2 == 0 {
                writer.merge_all().unwrap();
                fold_entries(&mut writer).unwrap();
            }
        }
        let snapshot = writer.snapshot().unwrap();
        let history = History::read(&snapshot).unwrap();
        assert!(history.launches.iter().map(|past| past.hits).eq((1..=10).rev()));
        assert_eq!(history.explanation, ["10"]);
        assert_eq!(snapshot.notes(ENTRY_PREFIX).unwrap().len(), 2);
    }
}

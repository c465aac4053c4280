//! What the layer says about one device.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Generation, Problem, Variant};
use vkwarm_recipe::{Hash, Kind, Profile};

/// The version of a report's format, which is raised with any change that an older reader would
/// misread.
pub const REPORT_VERSION: u32 = 1;
/// A creation that takes longer than this is a hitch.
pub const HITCH_MICROS: u64 = 20_000;
/// The most entries in [`Counts::worst`].
pub const MAX_WORST: usize = 64;
/// The most entries in [`DeviceReport::awaited`].
pub const MAX_AWAITED: usize = 512;

/// The layer's report on one device, for as long as the device kept one cache and one generation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceReport {
    /// [`REPORT_VERSION`].
    pub version: u32,
    /// The GPU's `deviceUUID`.
    pub device_uuid: Hash,
    /// The GPU's name.
    pub device_name: String,
    /// How the program made the device.
    pub profile: Profile,
    /// The versions under which it records.
    pub generation: Generation,
    /// What its results are looked up under. `variant.seen` has the back end and pointer width.
    pub variant: Variant,
    /// The program's values of the [driver's variables](super::is_driver_variable). Inside a
    /// container, paths among them are the container's.
    pub environment: BTreeMap<String, String>,
    /// Whether this report is the last: the device is gone, or has another cache or generation.
    pub finished: bool,
    /// What has happened so far.
    pub counts: Counts,
    /// Pipelines that were created unoptimised and have no result yet: the oldest
    /// [`MAX_AWAITED`]. Their recordings were written before this report.
    #[serde(default)]
    pub awaited: Vec<Hash>,
    /// The driver's `VkDriverId`, or 0 if it gives none.
    #[serde(default)]
    pub driver_id: i32,
    /// The library of a layer beneath ours that is too old for pipeline binaries, if there is one.
    #[serde(default)]
    pub old_layer: Option<String>,
    /// The token of the [`AttemptCounter`](super::AttemptCounter) that also counts its attempts.
    #[serde(default)]
    pub attempt_counter: Option<u64>,
    /// The program that made the device.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<Program>,
    /// Whether the device's [timeline](super::timeline) lacks some frames or creations.
    #[serde(default)]
    pub is_timeline_short: bool,
}

/// A program's file, and the name that it was started by.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    /// The executable, or the Windows program, script or AppImage that it runs.
    #[serde(with = "crate::path_bytes")]
    pub path: PathBuf,
    /// The name that it would give to an app.
    pub name: String,
}

/// Why a pipeline that could have been served was not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MissReason {
    /// The cache did not know it.
    NeverSeen,
    /// The cache knew it, and no worker had compiled it.
    NotCompiledYet,
    /// It had a result only for another driver or GPU.
    DriverChanged,
    /// It had a result for this driver, but only for a device that was made another way.
    ProfileChanged,
    /// A worker tried it and got no result, because of a [`Problem`].
    Quarantined,
    /// Its result was damaged, or the driver refused it.
    Rejected,
    /// The device gave another pipeline key than its result has, and so wants other code.
    KeyChanged,
    /// Its only result was stored without a pipeline key, and so may be the wrong code.
    Unkeyed,
}

impl MissReason {
    /// The reason as people read it.
    pub fn describe(self) -> &'static str {
        match self {
            Self::NeverSeen => "never seen before",
            Self::NotCompiledYet => "not compiled yet",
            Self::DriverChanged => "driver changed",
            Self::ProfileChanged => "profile changed",
            Self::Quarantined => "quarantined",
            Self::Rejected => "rejected",
            Self::KeyChanged => "the driver's key changed",
            Self::Unkeyed => "stored without a key",
        }
    }
}

/// A miss of a pipeline that a worker had this `problem` with, as people read it.
pub fn describe_problem(problem: Problem) -> &'static str {
    match problem {
        Problem::Unsupported => "unsupported",
        Problem::Invalid => "invalid",
        Problem::Failed => "failed to compile",
        Problem::Crashed | Problem::Stalled => MissReason::Quarantined.describe(),
    }
}

/// One pipeline creation that was a miss or a hitch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Offender {
    /// The pipeline, unless it could not be recorded.
    pub identity: Option<Hash>,
    /// Which kind of pipeline it is.
    pub kind: Kind,
    /// How long the program waited for it, in microseconds.
    pub micros: u64,
    /// Why it missed, if it did.
    pub miss: Option<MissReason>,
    /// The problem that a worker had with it, if it missed as [`MissReason::Quarantined`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
    /// The debug name that the program gave it.
    pub name: Option<String>,
}

/// What became of a program's pipelines. `hits`, `misses` and `passed_through` add up to
/// `created`, and each of the two maps of reasons adds up to its count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    /// The pipelines and shader objects that the program got.
    pub created: u64,
    /// The creations that compiled nothing, because a result was ready.
    pub hits: u64,
    /// The hits that the driver's own cache answered before we did.
    pub driver_cache_hits: u64,
    /// The results that the layer had ready before the program asked: those that it decoded and then
    /// served, and those that it loaded into the driver's own cache.
    pub loaded_ahead: u64,
    /// The hits on pipelines that were predicted and never recorded.
    pub derived_hits: u64,
    /// The creations that could have been served, and were left to the driver.
    pub misses: u64,
    /// The misses, by reason.
    pub miss_reasons: BTreeMap<MissReason, u64>,
    /// The misses that count as [`MissReason::Quarantined`], by the problem that a worker had.
    pub miss_problems: BTreeMap<Problem, u64>,
    /// The misses for a changed profile, by each field that differed.
    pub changed_fields: BTreeMap<String, u64>,
    /// The misses that were created unoptimised, under [quick-first](super::Settings::quick_first).
    pub quick_created: u64,
    /// The unoptimised pipelines that now bind as the optimised one, or did until they were
    /// destroyed.
    pub quick_swapped: u64,
    /// The unoptimised pipelines that will never be replaced, by reason. The rest are waiting for
    /// their results.
    pub quick_failures: BTreeMap<String, u64>,
    /// The other misses under quick-first, by why they were compiled as usual.
    pub quick_skips: BTreeMap<String, u64>,
    /// The creations that cannot be served, or gain nothing from being served.
    pub passed_through: u64,
    /// Those passed through, by reason.
    pub pass_reasons: BTreeMap<String, u64>,
    /// Those passed through that compile nothing: fast links, and libraries with no shaders.
    pub compile_free: u64,
    /// The attempts that ended in `VK_PIPELINE_COMPILE_REQUIRED`. They created nothing.
    pub compile_required: u64,
    /// The attempts with a module identifier whose shader is not known.
    pub unknown_identifiers: u64,
    /// The pipelines that an engine handed over to be recorded, without creating them.
    pub handed_over: u64,
    /// The pipelines that were new to the cache, and are now in a part file.
    pub recorded: u64,
    /// What could not be recorded, by reason.
    pub drops: BTreeMap<String, u64>,
    /// The time that the program spent creating pipelines, over all threads, in microseconds.
    pub micros: u64,
    /// The creations that took longer than [`HITCH_MICROS`].
    pub hitches: u64,
    /// The slowest misses and hitches, worst first; at most [`MAX_WORST`].
    pub worst: Vec<Offender>,
}

impl Counts {
    /// The pipelines and shader objects that the program asked for, other than those that failed.
    pub fn attempts(&self) -> u64 {
        self.created.saturating_add(self.compile_required).saturating_add(self.handed_over)
    }

    /// The creations that would cost compile time without vkwarm.
    pub fn costly(&self) -> u64 {
        self.created.saturating_sub(self.compile_free)
    }

    /// The share of the [costly](Self::costly) creations that were hits, if there were any.
    pub fn served_rate(&self) -> Option<f64> {
        (self.costly() > 0).then(|| self.hits as f64 / self.costly() as f64)
    }

    /// Adds another device's counts to these.
    pub fn add(&mut self, other: &Self) {
        for (sum, more) in [
            (&mut self.created, other.created),
            (&mut self.hits, other.hits),
            (&mut self.driver_cache_hits, other.driver_cache_hits),
            (&mut self.loaded_ahead, other.loaded_ahead),
            (&mut self.derived_hits, other.derived_hits),
            (&mut self.misses, other.misses),
            (&mut self.quick_created, other.quick_created),
            (&mut self.quick_swapped, other.quick_swapped),
            (&mut self.passed_through, other.passed_through),
            (&mut self.compile_free, other.compile_free),
            (&mut self.compile_required, other.compile_required),
            (&mut self.unknown_identifiers, other.unknown_identifiers),
            (&mut self.handed_over, other.handed_over),
            (&mut self.recorded, other.recorded),
            (&mut self.micros, other.micros),
            (&mut self.hitches, other.hitches),
        ] {
            *sum = sum.saturating_add(more);
        }
        add_each(&mut self.miss_reasons, &other.miss_reasons);
        add_each(&mut self.miss_problems, &other.miss_problems);
        add_each(&mut self.changed_fields, &other.changed_fields);
        add_each(&mut self.quick_failures, &other.quick_failures);
        add_each(&mut self.quick_skips, &other.quick_skips);
        add_each(&mut self.pass_reasons, &other.pass_reasons);
        add_each(&mut self.drops, &other.drops);
        other.worst.iter().cloned().for_each(|offender| self.rank(offender));
    }

    /// Puts `offender` in its place among the worst, if it is slow enough to have one.
    pub fn rank(&mut self, offender: Offender) {
        let place = self.worst.partition_point(|worse| worse.micros >= offender.micros);
        self.worst.insert(place, offender);
        self.worst.truncate(MAX_WORST);
    }
}

fn add_each<K: Clone + Ord>(sums: &mut BTreeMap<K, u64>, more: &BTreeMap<K, u64>) {
    for (key, count) in more {
        let sum = sums.entry(key.clone()).or_default();
        *sum = sum.saturating_add(*count);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn misses(times: impl Iterator<Item = u64>) -> Counts {
        let mut counts = Counts::default();
        for micros in times {
            let miss = Some(MissReason::NeverSeen);
            counts.rank(Offender {
                identity: None,
                kind: Kind::Compute,
                micros,
                miss,
                problem: None,
                name: None,
            });
            counts.misses += 1;
            *counts.miss_reasons.entry(MissReason::NeverSeen).or_default() += 1;
        }
        counts
    }

    #[test]
    fn adding_keeps_the_worst_of_both() {
        let mut sum = misses((0..200).step_by(2));
        sum.add(&misses((1..200).step_by(2)));
        assert_eq!((sum.misses, sum.miss_reasons[&MissReason::NeverSeen]), (200, 200));
        assert!(sum.worst.iter().map(|worst| worst.micros).eq((136..200).rev()));
    }
}

//! Loading results into the driver's own cache. On NVIDIA a load spends nine tenths of its time
//! writing that cache, which then answers the program's own call.
#![allow(unsafe_code)]

use std::sync::Arc;

use foldhash::HashSet;
use vkwarm_cache_format::{Snapshot, Source, Usage};
use vkwarm_recipe::{Hash, Kind, Origin, Profile};

use crate::{
    driver_access::DriverAccess,
    quick_first::rules::{self, Candidate},
    rebuild::{PipelineInputs, Rebuilder},
    recorder::EventQueue,
};

/// The most bytes of results that one device loads ahead. The driver may keep them in memory.
const MAX_BYTES: usize = 64 << 20;

/// What came of one pipeline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filled {
    /// It has no result yet.
    NotYet,
    /// It may not be loaded ahead, or its result did not load.
    LeftOut,
    AlreadyThere,
    Loaded,
    /// No more is to be loaded: the limit is reached, the driver keeps nothing or the device is gone.
    Ended,
}

pub struct DriverCacheFiller {
    rebuilder: Rebuilder,
    profile: Profile,
    /// The cache's profiles whose pipelines are valid on this device.
    covered: HashSet<Hash>,
    queue: Arc<EventQueue>,
    bytes: usize,
}

impl DriverCacheFiller {
    /// A filler for a device that the program made with `profile`.
    pub fn new(rebuilder: Rebuilder, profile: Profile, queue: Arc<EventQueue>) -> Self {
        Self { rebuilder, profile, covered: HashSet::default(), queue, bytes: 0 }
    }

    pub(super) fn read_profiles(&mut self, cache: &Snapshot) {
        let known = cache.profiles().into_iter().flatten();
        self.covered =
            known.filter(|(_, it)| covers(&self.profile, &it.profile)).map(|(id, _)| id).collect();
    }

    pub(super) fn fill(
        &mut self,
        cache: &Snapshot,
        variant: Hash,
        identity: Hash,
        access: &DriverAccess,
    ) -> Filled {
        if !cache
            .usage(identity)
            .ok()
            .flatten()
            .is_some_and(|usage| is_programs_own(&usage, &self.covered))
        {
            return Filled::LeftOut;
        }
        let Some(inputs) = PipelineInputs::read(cache, variant, identity) else {
            return Filled::NotYet;
        };
        if !may_be_rebuilt(&inputs) {
            return Filled::LeftOut;
        }
        let filled = access.with(|| self.load(&inputs)).unwrap_or(Filled::Ended);
        self.rebuilder.forget_destroyed();
        filled
    }

    /// Call it only while the device is sure to live.
    fn load(&mut self, inputs: &PipelineInputs) -> Filled {
        if self.bytes >= MAX_BYTES {
            return Filled::Ended;
        }
        // SAFETY: the device lives, and the program has itself created the pipeline on one that had no
        // more features. A filler is made only for a device whose cache can be asked.
        unsafe {
            if self.rebuilder.is_in_driver_cache(inputs) {
                return Filled::AlreadyThere;
            }
            if self.rebuilder.load(inputs).is_none() {
                return Filled::LeftOut;
            }
            if self.bytes == 0 && !self.rebuilder.is_in_driver_cache(inputs) {
                return Filled::Ended;
            }
        }
        self.bytes += inputs.compiled().data_size();
        self.queue.count(|counts| counts.loaded_ahead += 1);
        Filled::Loaded
    }
}

/// Whether a device of profile `own` has all that one of profile `other` had.
fn covers(own: &Profile, other: &Profile) -> bool {
    other.origin == Origin::Learned
        && other.application.api_version <= own.application.api_version
        && other.features.is_subset(&own.features)
        && other.extensions.is_subset(&own.extensions)
}

/// Whether the program itself has created the pipeline, with one of the `covered` profiles. A recipe
/// that only came in a seed or a bundle reaches a driver only in a worker's sandbox.
fn is_programs_own(usage: &Usage, covered: &HashSet<Hash>) -> bool {
    usage.source == Source::Recorded && usage.profiles.iter().any(|id| covered.contains(id))
}

/// Whether the pipeline has code to load, and none of quick-first's exclusions applies to it.
fn may_be_rebuilt(inputs: &PipelineInputs) -> bool {
    let candidate = inputs.recipe().and_then(|recipe| {
        Some(Candidate {
            kind: recipe.kind,
            flags: recipe.flags().ok()?,
            has_libraries: inputs.refers_to(Kind::is_pipeline),
            has_samplers: inputs.refers_to(|kind| kind == Kind::Sampler),
            has_allocator: false,
            references_are_queued: true,
        })
    });
    !inputs.compiled().code().is_empty()
        && candidate.is_some_and(|it| rules::of_pipeline(it).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_program_made_on_no_greater_a_device_is_given_to_its_driver() {
        let with = |features: &[&str]| Profile {
            origin: Origin::Learned,
            features: features.iter().map(|it| it.to_string()).collect(),
            ..Profile::default()
        };
        assert!(covers(&with(&["a", "b"]), &with(&["a"])) && !covers(&with(&["a"]), &with(&["b"])));
        assert!(!covers(&with(&[]), &Profile::default()));

        let usage = |source, profile: u8| Usage {
            kind: Kind::Compute,
            source,
            profiles: [Hash([profile; 16])].into(),
            generations: [].into(),
            uses: 1,
            first_use: 0,
            last_use: 0,
            foz_names: [].into(),
            name: None,
        };
        let covered = HashSet::from_iter([Hash([1; 16])]);
        let usages =
            [usage(Source::Recorded, 1), usage(Source::Recorded, 2), usage(Source::Seed, 1)];
        assert_eq!(usages.map(|it| is_programs_own(&it, &covered)), [true, false, false]);
    }
}

//! Which generations go first, and which have retired.
//!
//! A version number alone retires nothing. A generation retires when the latest launches were all
//! of other generations, and used almost none of its shaders: as after an update of a translation
//! layer, which writes every shader anew. Even then a pipeline is not dormant if all its shaders
//! are still in use.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
};

use vkwarm_cache_format::{Result, Snapshot, Usage};
use vkwarm_recipe::Hash;

use super::{focus::Focus, references};

/// How many launches in a row must have been of other generations for a generation to retire.
const LAUNCHES_TO_RETIRE: usize = 2;
/// A generation retires if fewer than one in this many shaders are shared with current generations.
const SHARED_ONE_IN: usize = 10;

/// Whether the cache has enough generations and `launches` for some pipeline to be dormant.
pub fn may_have_dormant(snapshot: &Snapshot, launches: &[Focus]) -> Result<bool> {
    Ok(launches.len() >= LAUNCHES_TO_RETIRE && snapshot.generations()?.len() > 1)
}

pub struct Generations {
    /// Each generation's position by recency: 0 for the most recent.
    ranks: HashMap<Hash, u32>,
    retired: BTreeSet<Hash>,
    /// The shaders that the generations of the latest launches have used.
    present: HashSet<Hash>,
}

impl Generations {
    /// Ranks the cache's generations and finds the retired ones. `launches` has the latest first.
    /// The result is incomplete if `should_continue` returns false.
    pub fn read(
        snapshot: &Snapshot,
        launches: &[Focus],
        should_continue: &dyn Fn() -> bool,
    ) -> Result<Self> {
        let launched =
            launches.iter().map(|launch| &launch.generations).filter(|ids| !ids.is_empty());
        let mut known: Vec<_> = snapshot.generations()?.into_iter().collect();
        known.sort_by_key(|(id, generation)| {
            let launch = launched.clone().position(|ids| ids.contains(id)).unwrap_or(usize::MAX);
            (launch, Reverse((generation.engine_version, generation.application_version)))
        });
        let ranks = known.iter().map(|&(id, _)| id).zip(0..).collect();
        let mut this = Self { ranks, retired: BTreeSet::new(), present: HashSet::new() };

        // A running launch is no evidence against other generations yet, but its own cannot retire.
        let ended = launches.iter().filter(|launch| launch.is_over).take(LAUNCHES_TO_RETIRE);
        let running = launches.iter().filter(|launch| !launch.is_over);
        let current: BTreeSet<_> =
            ended.clone().chain(running).flat_map(|l| &l.generations).collect();
        if ended.count() == LAUNCHES_TO_RETIRE && known.iter().any(|(id, _)| !current.contains(id))
        {
            this.retire(snapshot, &current, should_continue)?;
        }
        Ok(this)
    }

    fn retire(
        &mut self,
        snapshot: &Snapshot,
        current: &BTreeSet<&Hash>,
        should_continue: &dyn Fn() -> bool,
    ) -> Result<()> {
        for entry in snapshot.shader_uses() {
            let (shader, usage) = entry?;
            if usage.generations.iter().any(|id| current.contains(id)) {
                self.present.insert(shader);
            }
        }
        let mut shaders = BTreeMap::<Hash, HashSet<Hash>>::new();
        for entry in snapshot.usages().take_while(|_| should_continue()) {
            let (identity, usage) = entry?;
            let own = references::shaders_of(snapshot, identity)?;
            for &id in usage.generations.iter().filter(|id| !current.contains(id)) {
                shaders.entry(id).or_default().extend(&own);
            }
        }
        shaders.retain(|_, old| should_retire(old, &self.present));
        self.retired = shaders.into_keys().collect();
        Ok(())
    }

    /// The rank of the most recent generation that used a pipeline.
    pub fn rank(&self, usage: &Usage) -> u32 {
        usage.generations.iter().filter_map(|id| self.ranks.get(id).copied()).min().unwrap_or(0)
    }

    /// Whether only retired generations used the pipeline, and it has a shader that is no longer in
    /// use.
    pub fn is_dormant(&self, snapshot: &Snapshot, identity: Hash, usage: &Usage) -> Result<bool> {
        if usage.generations.is_empty() || !usage.generations.is_subset(&self.retired) {
            return Ok(false);
        }
        Ok(!references::shaders_of(snapshot, identity)?.iter().all(|it| self.present.contains(it)))
    }
}

/// Whether an `old` generation shares almost none of its shaders with the `present` ones. A short
/// launch uses few shaders, so the fraction is taken of the smaller set.
fn should_retire(old: &HashSet<Hash>, present: &HashSet<Hash>) -> bool {
    old.intersection(present).count() * SHARED_ONE_IN < old.len().min(present.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shaders(range: std::ops::Range<u32>) -> HashSet<Hash> {
        range.map(|number| Hash::of_value(&number)).collect()
    }

    #[test]
    fn a_generation_has_gone_only_when_its_shaders_have() {
        assert!(should_retire(&shaders(0..1000), &shaders(995..1100)));
        assert!(!should_retire(&shaders(0..1000), &shaders(0..5)));
        assert!(!should_retire(&shaders(0..1000), &shaders(900..1100)));
        assert!(!should_retire(&shaders(0..1000), &shaders(0..0)));
    }
}

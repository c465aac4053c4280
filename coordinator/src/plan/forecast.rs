//! What a run would do, worked out without doing it.

use std::collections::BTreeSet;

use serde::Serialize;
use vkwarm_cache_format::{Result, Snapshot, Variant};
use vkwarm_recipe::Hash;

use super::{
    lanes::Plan,
    outcomes::LaneOutcomes,
    references,
    triage::{Retry, triage},
};
use crate::totals::tally::Standing;

/// What lies ahead of a pipeline, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Prospect {
    /// It has its results.
    Done,
    /// It is known to be unsupported, is quarantined, or was evicted.
    Skipped,
    /// A worker would get it.
    ToCompile,
    /// It waits for shader code.
    Waiting,
}

/// The prospects of a plan.
pub struct Forecast {
    /// For each of the plan's pipelines, its worst.
    pub prospects: Vec<Prospect>,
    /// The shaders that some pipeline waits for.
    pub missing_shaders: BTreeSet<Hash>,
}

impl Forecast {
    /// `variants` has each lane's variant.
    pub fn make(snapshot: &Snapshot, plan: &Plan, variants: &[Variant]) -> Result<Self> {
        let prospects = vec![Prospect::Done; plan.pipelines.len()];
        let mut this = Self { prospects, missing_shaders: BTreeSet::new() };
        for (lane, variant) in plan.lanes.iter().zip(variants) {
            let outcomes = LaneOutcomes::read(snapshot, &lane.profile, variant.clone())?;
            for place in lane.items.iter().map(|&place| place as usize) {
                let identity = plan.pipelines[place];
                let (outcome, _) = outcomes.for_compiling(identity)?;
                let prospect = match triage(outcome, Retry::Harmless, outcomes.checked) {
                    Some(Standing::FromStore) => Prospect::Done,
                    Some(_) => Prospect::Skipped,
                    None if this.lacks_code(snapshot, identity)? => Prospect::Waiting,
                    None => Prospect::ToCompile,
                };
                this.prospects[place] = this.prospects[place].max(prospect);
            }
        }
        Ok(this)
    }

    fn lacks_code(&mut self, snapshot: &Snapshot, identity: Hash) -> Result<bool> {
        let mut lacks = false;
        for pipeline in references::libraries_of(snapshot, identity)?.into_iter().chain([identity])
        {
            for shader in references::shaders_of(snapshot, pipeline)? {
                if !snapshot.has_object(shader)? {
                    self.missing_shaders.insert(shader);
                    lacks = true;
                }
            }
        }
        Ok(lacks)
    }
}

//! What a run would do, worked out without doing it.

use std::collections::BTreeSet;

use serde::Serialize;
use vkwarm_cache_format::{Outcome, Result, Snapshot};
use vkwarm_recipe::Hash;

use super::{
    libraries,
    plan::Plan,
    tally::Standing,
    triage::{Retry, checked_note, triage},
};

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
    pub fn make(snapshot: &Snapshot, plan: &Plan, variants: &[Hash]) -> Result<Self> {
        let prospects = vec![Prospect::Done; plan.pipelines.len()];
        let mut this = Self { prospects, missing_shaders: BTreeSet::new() };
        let evictions = crate::disk::eviction::Marks::read(snapshot)?;
        for (lane, &variant) in plan.lanes.iter().zip(variants) {
            let checked = snapshot.note(&checked_note(variant, &lane.profile))?.is_some();
            for place in lane.items.iter().map(|&place| place as usize) {
                let identity = plan.pipelines[place];
                let outcome: Option<Outcome> = snapshot.outcome(variant, identity).unwrap_or(None);
                let outcome = evictions.unless_wanted_back(outcome, snapshot, variant, identity);
                let prospect = match triage(outcome, Retry::Harmless, checked) {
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
        for pipeline in libraries::libraries_of(snapshot, identity)?.into_iter().chain([identity]) {
            for shader in libraries::shaders_of(snapshot, pipeline)? {
                if !snapshot.has_object(shader)? {
                    self.missing_shaders.insert(shader);
                    lacks = true;
                }
            }
        }
        Ok(lacks)
    }
}

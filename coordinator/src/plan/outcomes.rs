//! Reading the stored outcomes of one lane's pipelines, without those that no longer apply.

use vkwarm_cache_format::{Outcome, Problem, Result, Snapshot, Variant};
use vkwarm_protocol::launch::notes::was_accepted;
use vkwarm_recipe::{Hash, Profile};
use vkwarm_store::quota::eviction::EvictionThresholds;

use super::triage::checked_note;

/// The outcomes of one profile's variant.
pub struct LaneOutcomes<'a> {
    snapshot: &'a Snapshot,
    described: Variant,
    pub variant: Hash,
    /// The variant under which the same device's results were stored without keys, if any were.
    unkeyed: Option<Hash>,
    evictions: EvictionThresholds,
    /// Whether this release has checked the lane's pipelines against its device before.
    pub checked: bool,
}

impl<'a> LaneOutcomes<'a> {
    pub fn read(snapshot: &'a Snapshot, profile: &Profile, described: Variant) -> Result<Self> {
        let (variant, known) = (described.id(), snapshot.variants()?);
        Ok(Self {
            snapshot,
            variant,
            unkeyed: described.unkeyed().map(|it| it.id()).filter(|id| known.contains_key(id)),
            described,
            evictions: EvictionThresholds::read(snapshot)?,
            checked: snapshot.note(&checked_note(variant, profile))?.is_some(),
        })
    }

    pub fn described(&self) -> &Variant {
        &self.described
    }

    /// The outcome that decides whether to compile the pipeline, and whether that outcome is a
    /// crash or stall inherited from the unkeyed variant.
    pub fn for_compiling(&self, identity: Hash) -> Result<(Option<Outcome>, bool)> {
        let own = self.under(self.variant, identity)?;
        if let (None, Some(unkeyed)) = (&own, self.unkeyed) {
            let is_quarantine = |it: &Outcome| matches!(it, Outcome::Problem { problem, .. } if *problem >= Problem::Crashed);
            let quarantine = self.under(unkeyed, identity)?.filter(is_quarantine);
            return Ok((quarantine.clone(), quarantine.is_some()));
        }
        let own =
            self.evictions.unless_used_since_eviction(own, self.snapshot, self.variant, identity);
        let is_refusal = matches!(
            own,
            Some(Outcome::Problem { problem: Problem::Unsupported | Problem::Invalid, .. })
        );
        Ok((own.filter(|_| !(is_refusal && self.was_accepted(identity))), false))
    }

    /// The variant under which the pipeline has a result to verify, if it has one.
    pub fn result_holder(&self, identity: Hash) -> Result<Option<Hash>> {
        for variant in [self.variant].into_iter().chain(self.unkeyed) {
            if self.under(variant, identity)? == Some(Outcome::Compiled) {
                return Ok(Some(variant));
            }
        }
        Ok(None)
    }

    /// Whether the program's own device has created the pipeline on this stamp.
    fn was_accepted(&self, identity: Hash) -> bool {
        let usage = self.snapshot.usage(identity).ok().flatten();
        usage.is_some_and(|usage| was_accepted(self.snapshot, &usage, &self.described.seen))
    }

    /// The pipeline's outcome under `variant`. A damaged outcome counts as none.
    fn under(&self, variant: Hash, identity: Hash) -> Result<Option<Outcome>> {
        match self.snapshot.outcome(variant, identity) {
            Err(error) if error.is_damage() => Ok(None),
            other => other,
        }
    }
}

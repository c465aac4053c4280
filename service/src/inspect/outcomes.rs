//! What became of a pipeline on each stamp.

use std::cmp::Reverse;

use serde::Serialize;
use vkwarm_cache_format::{Outcome, Snapshot};
use vkwarm_recipe::Hash;

use crate::{
    error::Result,
    report::{StampView, words::word},
};

#[derive(Serialize)]
pub struct StampOutcome {
    #[serde(flatten)]
    pub stamp: StampView,
    /// `compiled`, `pending`, `evicted` or a problem.
    pub outcome: String,
    pub reason: Option<String>,
}

/// The outcomes on each stamp, the last used first. A stamp has several if its variants disagree.
pub fn of(snapshot: &Snapshot, identity: Hash) -> Result<Vec<StampOutcome>> {
    let (variants, mut stamps) = (snapshot.variants()?, Vec::from_iter(snapshot.stamps()?));
    stamps.sort_by_key(|(_, known)| Reverse(known.last_use));
    let mut all = Vec::new();
    for (id, known) in stamps {
        let own = variants.iter().filter(|(_, variant)| variant.stamp == id);
        let mut outcomes = Vec::from_iter(own.filter_map(|(&variant, _)| {
            match snapshot.outcome(variant, identity).ok()?? {
                Outcome::Compiled => Some(("compiled".into(), None)),
                Outcome::Evicted => Some(("evicted".into(), None)),
                Outcome::Problem { problem, reason } => Some((word(problem), Some(reason))),
                Outcome::Withdrawn => None,
            }
        }));
        outcomes.sort();
        outcomes.dedup();
        outcomes.extend(outcomes.is_empty().then(|| ("pending".into(), None)));
        all.extend(outcomes.into_iter().map(|(outcome, reason)| StampOutcome {
            stamp: known.clone().into(),
            outcome,
            reason,
        }));
    }
    Ok(all)
}

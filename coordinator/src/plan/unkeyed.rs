//! Binaries that were stored without their pipeline keys, as vkwarm 0.1 stored them.
//!
//! Nothing shows that they are the code that a program's device wants. They are never served, and a
//! run replaces them.

use std::collections::BTreeSet;

use vkwarm_cache_format::{Outcome, Problem, Record, Result, Snapshot};
use vkwarm_recipe::Hash;

/// The unkeyed variants of `stamp`.
pub fn variants(snapshot: &Snapshot, stamp: Hash) -> Result<BTreeSet<Hash>> {
    let mut known = snapshot.variants()?;
    known.retain(|_, known| known.stamp == stamp && known.variant.is_unkeyed());
    Ok(known.into_keys().collect())
}

/// How many unkeyed results `stamp` has.
pub fn count(snapshot: &Snapshot, stamp: Hash) -> Result<u64> {
    let counts = snapshot.sizes()?.stamps.remove(&stamp).unwrap_or_default().variants;
    let unkeyed = variants(snapshot, stamp)?;
    Ok(unkeyed.iter().filter_map(|id| counts.get(id)).map(|counts| counts.compiled).sum())
}

/// Gives `put` the records that withdraw the unkeyed outcomes of `stamp`, after a complete run for
/// the `current` variants. A crash or stall is withdrawn only once one of those variants has its
/// own outcome for the pipeline.
pub fn withdraw(
    snapshot: &Snapshot,
    stamp: Hash,
    current: &[Hash],
    mut put: impl FnMut(Record),
) -> Result<()> {
    let unkeyed = variants(snapshot, stamp)?;
    let counts = snapshot.sizes()?.stamps.remove(&stamp).unwrap_or_default().variants;
    let mut counts = unkeyed.iter().filter_map(|id| counts.get(id));
    if counts.all(|counts| counts.compiled == 0 && counts.problems.is_empty()) {
        return Ok(());
    }
    for entry in snapshot.outcomes() {
        let (variant, identity, outcome) = entry?;
        let is_taken_over =
            || current.iter().any(|&it| matches!(snapshot.outcome(it, identity), Ok(Some(_))));
        let is_withdrawn = match outcome {
            _ if !unkeyed.contains(&variant) => false,
            Outcome::Problem { problem, .. } if problem >= Problem::Crashed => is_taken_over(),
            other => other != Outcome::Withdrawn,
        };
        if is_withdrawn {
            put(Record::Outcome { variant, identity, outcome: Outcome::Withdrawn });
        }
    }
    Ok(())
}

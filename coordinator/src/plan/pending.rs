//! Counting the pipelines that are pending for a stamp, from the cache alone and without a driver.

use vkwarm_cache_format::{Outcome, Result, Snapshot, Stamp};

use super::{
    focus::Focus,
    lanes::{Plan, Scope},
};

/// How many of the pipelines that `precompile` would plan for `stamp` have neither a result nor a
/// problem. Only the driver knows which variant a profile has, so an outcome under any of the
/// stamp's variants counts.
pub fn count_pending(snapshot: &Snapshot, stamp: &Stamp) -> Result<u64> {
    let scope = Scope::Wanted { focus: &Focus::default(), derived: false };
    let pipelines = Plan::make(snapshot, scope, stamp.pointer_width)?.pipelines;
    let (mut variants, id) = (snapshot.variants()?, stamp.id());
    variants.retain(|_, known| known.stamp == id);
    let mut is_pending = vec![true; pipelines.len()];
    for entry in snapshot.outcomes() {
        let (variant, identity, outcome) = entry?;
        if matches!(outcome, Outcome::Compiled | Outcome::Problem { .. })
            && variants.contains_key(&variant)
            && let Ok(index) = pipelines.binary_search(&identity)
        {
            is_pending[index] = false;
        }
    }
    Ok(is_pending.into_iter().map(u64::from).sum())
}

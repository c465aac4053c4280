//! Finding the objects that no pipeline needs once a compaction policy has been applied.

use std::{collections::BTreeSet, sync::Arc};

use vkwarm_recipe::{Hash, Kind};

use super::Policy;
use crate::{Result, file::Table, read::View};

pub fn unneeded_objects(view: &Arc<View>, policy: &Policy) -> Result<BTreeSet<Hash>> {
    view.unneeded_among(candidates(view, policy)?)
}

/// The objects that the policy would drop, before checking whether a remaining object needs them.
fn candidates(view: &Arc<View>, policy: &Policy) -> Result<BTreeSet<Hash>> {
    let mut candidates = BTreeSet::new();
    let mut queue: Vec<Hash> = policy.forget.iter().copied().collect();
    while let Some(hash) = queue.pop() {
        let Some(object) = view.find(Table::Object.key(hash))? else { continue };
        let is_used =
            !policy.forget.contains(&hash) && view.find(Table::Usage.key(hash))?.is_some();
        if !is_used && object.class != Kind::Shader as u8 && candidates.insert(hash) {
            queue.extend(view.references(hash)?.iter().map(|it| it.hash));
        }
    }
    candidates.extend(&policy.forget_shaders);
    if policy.drop_unused_shaders {
        for entry in view.entries(Some(Table::Object)) {
            let entry = entry?;
            candidates.extend((entry.class == Kind::Shader as u8).then_some(entry.key.hash));
        }
    }
    Ok(candidates)
}

//! Following the references between a cache's objects.

use std::{collections::BTreeSet, sync::Arc};

use vkwarm_recipe::{Hash, Kind, Reference};

use super::View;
use crate::{Result, error::intact, file::Table};

impl View {
    /// The references of the object named `hash`. Empty if it is a shader, missing or damaged.
    pub fn references(&self, hash: Hash) -> Result<Vec<Reference>> {
        if self.find(Table::Object.key(hash))?.is_none_or(|it| it.class == Kind::Shader as u8) {
            return Ok(Vec::new());
        }
        let object = intact(self.object(hash))?.flatten();
        Ok(object.and_then(|object| object.references().ok()).unwrap_or_default())
    }

    /// Those of `candidates` that no other object needs, directly or through another.
    pub fn unneeded_among(
        self: &Arc<Self>,
        mut candidates: BTreeSet<Hash>,
    ) -> Result<BTreeSet<Hash>> {
        for entry in self.entries(Some(Table::Object)) {
            if candidates.is_empty() {
                break;
            }
            let hash = entry?.key.hash;
            let mut queue = if candidates.contains(&hash) { Vec::new() } else { vec![hash] };
            while let Some(needed) = queue.pop() {
                let references = self.references(needed)?.into_iter().map(|it| it.hash);
                queue.extend(references.filter(|hash| candidates.remove(hash)));
            }
        }
        Ok(candidates)
    }
}

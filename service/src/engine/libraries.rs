//! What the coordinator needs to know of recipes: which libraries and shaders they refer to.

use std::collections::HashSet;

use vkwarm_cache_format::{Result, Snapshot};
use vkwarm_recipe::{Hash, Kind, Reference};

/// What a pipeline refers to. One that cannot be read refers to nothing; a worker will say why.
fn references(snapshot: &Snapshot, identity: Hash) -> Result<Vec<Reference>> {
    let object = match snapshot.object(identity) {
        Err(error) if error.is_damage() => None,
        other => other?,
    };
    Ok(object.and_then(|object| object.references().ok()).unwrap_or_default())
}

/// The shaders of a pipeline's own stages.
pub fn shaders_of(snapshot: &Snapshot, identity: Hash) -> Result<Vec<Hash>> {
    let shaders = references(snapshot, identity)?.into_iter().filter(|it| it.kind == Kind::Shader);
    Ok(shaders.map(|shader| shader.hash).collect())
}

/// Every library that a pipeline is linked from, at any depth, each after its own.
pub fn libraries_of(snapshot: &Snapshot, identity: Hash) -> Result<Vec<Hash>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut stack = vec![(identity, false)];
    while let Some((pipeline, expanded)) = stack.pop() {
        if expanded {
            found.push(pipeline);
        } else if seen.insert(pipeline) {
            stack.push((pipeline, true));
            let parts = references(snapshot, pipeline)?.into_iter().rev();
            stack.extend(parts.filter(|it| it.kind.is_pipeline()).map(|it| (it.hash, false)));
        }
    }
    found.pop();
    Ok(found)
}

/// Items in their order, except that a library moves ahead of the first link that needs it. That
/// takes reading each recipe, so it is done a few at a time, while workers are already busy.
#[derive(Default)]
pub struct Backlog {
    items: std::vec::IntoIter<Hash>,
    unplaced: HashSet<Hash>,
}

impl Backlog {
    /// One that holds `items`.
    pub fn new(items: Vec<Hash>) -> Self {
        Self { unplaced: items.iter().copied().collect(), items: items.into_iter() }
    }

    /// The next `count` items or a few more, unless fewer are left.
    pub fn take(
        &mut self,
        count: usize,
        mut libraries_of: impl FnMut(Hash) -> Result<Vec<Hash>>,
    ) -> Result<Vec<Hash>> {
        let mut ordered = Vec::new();
        while ordered.len() < count
            && let Some(item) = self.items.next()
        {
            let needed = libraries_of(item)?.into_iter().chain([item]);
            ordered.extend(needed.filter(|pipeline| self.unplaced.remove(pipeline)));
        }
        Ok(ordered)
    }

    /// Whether all have been taken.
    pub fn is_empty(&self) -> bool {
        self.items.as_slice().is_empty() || self.unplaced.is_empty()
    }

    /// The items that have not been taken, in no order.
    pub fn into_rest(self) -> impl Iterator<Item = Hash> {
        self.unplaced.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_goes_before_its_link_unless_it_is_done() {
        let [first, link, library, done] = [1, 2, 3, 4].map(|byte| Hash([byte; 16]));
        let libraries = |item| Ok(if item == link { vec![done, library] } else { vec![] });
        let mut backlog = Backlog::new(vec![first, link, library]);
        let taken = [(); 3].map(|()| backlog.take(1, libraries).unwrap());
        assert_eq!(taken, [vec![first], vec![library, link], vec![]]);
    }
}

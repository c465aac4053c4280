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

/// `items` in their order, except that a library moves ahead of the first link that needs it.
pub fn before_their_links(
    items: Vec<Hash>,
    mut libraries_of: impl FnMut(Hash) -> Result<Vec<Hash>>,
) -> Result<Vec<Hash>> {
    let mut unplaced: HashSet<_> = items.iter().copied().collect();
    let mut ordered = Vec::with_capacity(items.len());
    for item in items {
        let needed = libraries_of(item)?.into_iter().chain([item]);
        ordered.extend(needed.filter(|pipeline| unplaced.remove(pipeline)));
    }
    Ok(ordered)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_goes_before_its_link_unless_it_is_done() {
        let [first, link, library, done] = [1, 2, 3, 4].map(|byte| Hash([byte; 16]));
        let libraries = |item| Ok(if item == link { vec![done, library] } else { vec![] });
        let ordered = before_their_links(vec![first, link, library], libraries).unwrap();
        assert_eq!(ordered, [first, library, link]);
    }
}

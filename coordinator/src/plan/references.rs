//! What the coordinator needs to know of recipes: which libraries and shaders they refer to.

use std::collections::HashSet;

use vkwarm_cache_format::{Result, Snapshot, Verdict};
use vkwarm_recipe::{
    Hash, Kind, Reference,
    readable::{self, Stage},
    tree::Node,
};

/// The objects that a pipeline's recipe refers to. An unreadable recipe gives none; a worker will
/// report why.
pub fn references(snapshot: &Snapshot, identity: Hash) -> Result<Vec<Reference>> {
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

/// The bytes of code in a pipeline's own stages, which is the best guess at its compile time.
pub fn code_size(snapshot: &Snapshot, identity: Hash) -> Result<usize> {
    let size = |shader| snapshot.object(shader).ok().flatten().map_or(0, |it| it.bytes.len());
    Ok(shaders_of(snapshot, identity)?.into_iter().map(size).sum())
}

/// A hash of the shaders of a graphics pipeline and of its direct libraries. `None` for other
/// kinds: compute pipelines that share a shader differ in its constants, and so share no work.
pub fn shader_set(snapshot: &Snapshot, identity: Hash) -> Option<Hash> {
    let own = snapshot.object(identity).ok()?.filter(|it| it.kind == Kind::Graphics)?;
    let mut shaders = Vec::new();
    for Reference { kind, hash } in own.references().ok()? {
        match kind {
            Kind::Shader => shaders.push(hash),
            Kind::Graphics => shaders.extend(shaders_of(snapshot, hash).ok()?),
            _ => {}
        }
    }
    Some(Hash::of_value(&shaders))
}

/// Every library that a pipeline is linked from, at any depth. Each comes after the libraries that
/// it is itself linked from.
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

/// The stages of a pipeline's libraries, and then its own.
pub fn all_stages(snapshot: &Snapshot, identity: Hash) -> Result<Vec<Stage>> {
    let pipelines = libraries_of(snapshot, identity)?.into_iter().chain([identity]);
    let nodes = pipelines.filter_map(|it| Node::decode(&snapshot.object(it).ok()??).ok());
    Ok(nodes.flat_map(|node| readable::stages(&node)).collect())
}

/// The first stored warning of the validator about the shaders of a pipeline or of its libraries.
pub fn first_warning(snapshot: &Snapshot, identity: Hash) -> Option<String> {
    let pipelines = [identity].into_iter().chain(libraries_of(snapshot, identity).ok()?);
    let mut shaders = pipelines.flat_map(|it| shaders_of(snapshot, it).unwrap_or_default());
    shaders.find_map(|shader| match snapshot.verdict(shader) {
        Ok(Some(Verdict::Warning(rule))) => Some(format!("shader {shader}: {rule}")),
        _ => None,
    })
}

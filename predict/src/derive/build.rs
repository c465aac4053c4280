//! Puts parts together into a recipe.

use std::collections::BTreeSet;

use vkwarm_recipe::{
    Hash, Kind, Known, Object, Reference, needs,
    tree::{Canonicaliser, Node, Value},
};

use super::{
    Derived, Knowledge,
    catalogue::{Catalogue, Parts, stages_of},
    guess::Guess,
};

pub fn derived(all: &Catalogue, knowledge: Knowledge<'_>, guess: &Guess) -> Option<Derived> {
    let model = &all.pipelines[guess.model].recorded;
    let object = object(all, knowledge, &guess.parts, model.identity)?;
    Some(Derived {
        identity: object.hash(),
        needs: needs_of(knowledge, &object),
        object,
        rule: guess.rule,
        likelihood: guess.likelihood,
        model: model.identity,
        profiles: model.profiles.clone(),
    })
}

/// The needs of `pipeline` and of all that it refers to, which can come from several profiles.
fn needs_of(knowledge: Knowledge<'_>, pipeline: &Object) -> BTreeSet<String> {
    let (mut found, mut seen) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = vec![pipeline.clone()];
    while let Some(object) = pending.pop() {
        found.extend(needs::of_object(&object).unwrap_or_default());
        let named = object.references().unwrap_or_default().into_iter().map(|it| it.hash);
        pending.extend(named.filter(|&it| seen.insert(it)).filter_map(knowledge.object));
    }
    found
}

/// The recipe of `parts`, as an edit of `model`, which has their state. The stages keep its order.
fn object(all: &Catalogue, knowledge: Knowledge<'_>, parts: &Parts, model: Hash) -> Option<Object> {
    let decode = |hash| Node::decode(&(knowledge.object)(hash)?).ok();
    let mut pipeline = decode(model)?;
    let stage = |old: &Node| {
        let is_same = |it: &&Node| it.number("stage") == old.number("stage");
        let at = parts
            .program
            .iter()
            .position(|&it| old.number("stage") == u64::from(all.shader(it).stage.as_raw()))?;
        let shader = all.shader(parts.program[at]);
        let exemplar = decode(all.settings[parts.settings[at]].exemplar)?;
        let settings = stages_of(&exemplar).find(is_same)?.clone();
        let module = Reference { kind: Kind::Shader, hash: shader.hash };
        Some(settings.with("module", module).with("pName", shader.name.as_str()))
    };
    let mut stages = stages_of(&pipeline).map(stage).collect::<Option<Vec<_>>>()?;
    match pipeline.node("stage") {
        Some(_) => pipeline.set("stage", stages.pop()?),
        None => pipeline.set("pStages", stages),
    }
    pipeline
        .set("layout", all.layouts[parts.layout].part.reference.map_or(Value::Null, Value::from));
    let known = |it: Reference| match it.kind {
        Kind::Shader => Some(Known::shader(it.hash)),
        _ => Known::of(&(knowledge.object)(it.hash)?).ok(),
    };
    Some(Canonicaliser::default().run(&pipeline, known).ok()?.0)
}

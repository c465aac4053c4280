//! The self-check: derives each recorded pipeline again without looking at it.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use vkwarm_recipe::{
    Hash,
    tree::{Node, Value},
};

use super::{
    Knowledge, Method, build,
    catalogue::Catalogue,
    catalogue_view::View,
    guess::{Guess, Source},
};

/// How well derivation predicts what is recorded. The four counts add up to the recorded pipelines.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct SelfCheck {
    /// How many pipelines were derived exactly.
    pub same: u64,
    /// How many were derived with the right shaders, and some other part wrong.
    pub different: u64,
    /// How many were not derived, because no other pipeline has their state or their layout.
    pub outside: u64,
    /// Not derived with their shaders at all. Links, ray tracing and libraries without shaders count here.
    pub underivable: u64,
    /// For the different ones, how often the nearest guess was wrong in each field.
    pub fields: BTreeMap<String, u64>,
}

enum CheckOutcome {
    Same,
    Different(BTreeSet<String>),
    Outside,
    Underivable,
}

/// Hides each recorded pipeline in turn, keeps its shaders, and sees what is derived for them.
pub fn self_check(knowledge: Knowledge<'_>) -> SelfCheck {
    let all = Catalogue::learn(knowledge);
    let outcomes: Vec<_> = (0..all.pipelines.len())
        .into_par_iter()
        .map(|it| check_pipeline(&all, knowledge, it))
        .collect();
    let recorded: BTreeSet<_> = knowledge.recorded.iter().map(|it| it.identity).collect();
    let mut check =
        SelfCheck { underivable: (recorded.len() - outcomes.len()) as u64, ..SelfCheck::default() };
    for outcome in outcomes {
        match outcome {
            CheckOutcome::Same => check.same += 1,
            CheckOutcome::Outside => check.outside += 1,
            CheckOutcome::Underivable => check.underivable += 1,
            CheckOutcome::Different(fields) => {
                check.different += 1;
                fields.into_iter().for_each(|it| *check.fields.entry(it).or_default() += 1);
            }
        }
    }
    check
}

fn check_pipeline(all: &Catalogue, knowledge: Knowledge<'_>, hidden: usize) -> CheckOutcome {
    let view = View { all, hidden: Some(hidden) };
    let (parts, identity) = (view.parts(hidden), all.pipelines[hidden].recorded.identity);
    if all.states[parts.state].users.len() == 1 || all.layouts[parts.layout].users.len() == 1 {
        return CheckOutcome::Outside;
    }
    let known = view.pipelines_of(&parts.program).take(1).map(|_| Source::Known(&parts.program));
    let new = parts.program.iter().filter(|&&it| view.is_new(it)).map(|&it| Source::New(it));
    let guesses = known.chain(new).flat_map(|it| view.guess(&it, Method::Likeness));
    let misses = |it: &Guess| {
        let theirs = &it.parts;
        [
            theirs.settings != parts.settings,
            theirs.state != parts.state,
            theirs.layout != parts.layout,
        ]
        .into_iter()
        .filter(|&differs| differs)
        .count()
    };
    let nearest = guesses.filter(|it| it.parts.program == parts.program).min_by_key(misses);
    match nearest.and_then(|it| build::derived(all, knowledge, &it)) {
        Some(derived) if derived.identity == identity => CheckOutcome::Same,
        Some(derived) => differences(knowledge, identity, &derived.object)
            .map_or(CheckOutcome::Underivable, CheckOutcome::Different),
        None => CheckOutcome::Underivable,
    }
}

fn differences(
    knowledge: Knowledge<'_>,
    real: Hash,
    guess: &vkwarm_recipe::Object,
) -> Option<BTreeSet<String>> {
    let mut fields = BTreeSet::new();
    compare(
        &Node::decode(&(knowledge.object)(real)?).ok()?,
        &Node::decode(guess).ok()?,
        "",
        &mut fields,
    );
    Some(fields)
}

/// Lists the members that differ, by their path without array indices.
fn compare(a: &Node, b: &Node, path: &str, fields: &mut BTreeSet<String>) {
    for ((member, a), b) in a.schema.members.iter().zip(&a.values).zip(&b.values) {
        compare_values(a, b, &format!("{path}{}", member.name), fields);
    }
    for next in a.chain.iter().chain(&b.chain) {
        let name = format!("{path}{}", next.schema.name);
        match a.chained(next.schema).zip(b.chained(next.schema)) {
            Some((a, b)) => compare(a, b, &format!("{name}."), fields),
            None => fields.extend([name]),
        }
    }
}

fn compare_values(a: &Value, b: &Value, path: &str, fields: &mut BTreeSet<String>) {
    match (a, b) {
        _ if a == b => {}
        (Value::Struct(a), Value::Struct(b)) => compare(a, b, &format!("{path}."), fields),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| compare_values(a, b, path, fields));
        }
        _ => fields.extend([path.to_owned()]),
    }
}

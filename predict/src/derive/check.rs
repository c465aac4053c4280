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
    view::{Guess, Source, View},
};

/// How well derivation predicts what is recorded. The four counts add up to the recorded pipelines.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct SelfCheck {
    /// Derived exactly.
    pub same: u64,
    /// Derived with the right shaders, and something else wrong.
    pub different: u64,
    /// Not derived, because no other pipeline has their state or their layout.
    pub outside: u64,
    /// Not derived with their shaders at all. Links, ray tracing and libraries without shaders count here.
    pub underivable: u64,
    /// For the different ones, how often the nearest guess was wrong in each field.
    pub fields: BTreeMap<String, u64>,
}

enum Verdict {
    Same,
    Different(BTreeSet<String>),
    Outside,
    Underivable,
}

/// Hides each recorded pipeline in turn, keeps its shaders, and sees what is derived for them.
pub fn self_check(knowledge: Knowledge<'_>) -> SelfCheck {
    let all = Catalogue::learn(knowledge);
    let verdicts: Vec<_> =
        (0..all.pipelines.len()).into_par_iter().map(|it| judge(&all, knowledge, it)).collect();
    let recorded: BTreeSet<_> = knowledge.recorded.iter().map(|it| it.identity).collect();
    let mut check =
        SelfCheck { underivable: (recorded.len() - verdicts.len()) as u64, ..SelfCheck::default() };
    for verdict in verdicts {
        match verdict {
            Verdict::Same => check.same += 1,
            Verdict::Outside => check.outside += 1,
            Verdict::Underivable => check.underivable += 1,
            Verdict::Different(fields) => {
                check.different += 1;
                fields.into_iter().for_each(|it| *check.fields.entry(it).or_default() += 1);
            }
        }
    }
    check
}

fn judge(all: &Catalogue, knowledge: Knowledge<'_>, hidden: usize) -> Verdict {
    let view = View { all, hidden: Some(hidden) };
    let (parts, identity) = (view.parts(hidden), all.pipelines[hidden].recorded.identity);
    if all.states[parts.state].users.len() == 1 || all.layouts[parts.layout].users.len() == 1 {
        return Verdict::Outside;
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
        Some(derived) if derived.identity == identity => Verdict::Same,
        Some(derived) => differences(knowledge, identity, &derived.object)
            .map_or(Verdict::Underivable, Verdict::Different),
        None => Verdict::Underivable,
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

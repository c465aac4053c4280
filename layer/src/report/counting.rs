//! Adding what became of one pipeline to the counts.

use std::collections::BTreeMap;

use vkwarm_cache_format::Variant;
use vkwarm_protocol::launch::{Counts, HITCH_MICROS, MissReason, Offender};

use super::{
    creation::{Creation, CreationStatus},
    miss_reason::MissExplainer,
};

/// Past this many distinct reasons, the rest are counted together.
const MAX_REASONS: usize = 64;

/// Adds `count` to the number for `reason`, or to that for "other" if there are too many reasons.
pub fn add(reasons: &mut BTreeMap<String, u64>, reason: &str, count: u64) {
    let has_place = reasons.len() < MAX_REASONS || reasons.contains_key(reason);
    *reasons.entry(if has_place { reason } else { "other" }.into()).or_default() += count;
}

pub fn micros(nanos: u64) -> u64 {
    (nanos + 500) / 1000
}

/// The counts of one creation on a device of `variant`.
pub fn of(creation: &Creation, variant: &Variant, explainer: &mut MissExplainer) -> Counts {
    let Creation { kind, identity, .. } = *creation;
    let mut counts = Counts { micros: micros(creation.span.nanos), ..Counts::default() };
    let mut miss = None;
    match (&creation.status, identity) {
        (CreationStatus::Served | CreationStatus::FoundByDriver, Some(identity)) => {
            (counts.created, counts.hits) = (1, 1);
            counts.driver_cache_hits = u64::from(creation.status == CreationStatus::FoundByDriver);
            counts.derived_hits = u64::from(explainer.is_derived(identity));
        }
        (CreationStatus::Missed, Some(identity)) => miss = Some(explainer.miss(identity, variant)),
        (CreationStatus::Rejected, _) => miss = Some((MissReason::Rejected, Vec::new())),
        (CreationStatus::KeyChanged(_), _) => miss = Some((MissReason::KeyChanged, Vec::new())),
        (CreationStatus::Passed(reason), _) => {
            (counts.created, counts.passed_through) = (1, 1);
            add(&mut counts.pass_reasons, reason, 1);
            counts.compile_free = u64::from(!creation.compiles);
        }
        (CreationStatus::CompileRequired, _) => counts.compile_required = 1,
        (CreationStatus::HandedOver, _) => counts.handed_over = 1,
        _ => {}
    }
    let was_tried = matches!(miss, Some((MissReason::Quarantined, _)));
    let problem = identity.filter(|_| was_tried).and_then(|identity| explainer.problem(identity));
    counts.miss_problems.extend(problem.map(|problem| (problem, 1)));
    if let Some((reason, fields)) = &miss {
        (counts.created, counts.misses) = (1, 1);
        counts.miss_reasons.insert(*reason, 1);
        fields.iter().for_each(|field| add(&mut counts.changed_fields, field, 1));
        match creation.quick {
            Some(Ok(())) => counts.quick_created = 1,
            Some(Err(skip)) => add(&mut counts.quick_skips, skip, 1),
            None => {}
        }
    }
    counts.hitches = u64::from(counts.micros > HITCH_MICROS);
    if counts.misses + counts.hitches > 0 {
        let miss = miss.map(|(reason, _)| reason);
        counts.rank(Offender { identity, kind, micros: counts.micros, miss, problem, name: None });
    }
    counts
}

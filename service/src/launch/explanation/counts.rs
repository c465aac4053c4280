//! A launch's hits, misses and their reasons, as a few lines of text.

use std::{cmp::Reverse, collections::BTreeMap};

use vkwarm_cache_format::Backend;
use vkwarm_driver::Quirks;
use vkwarm_protocol::launch::{
    Counts, DeviceReport, Gap, HITCH_MICROS, Launch, MissReason, describe_problem,
};
use vkwarm_store::text::count;

use crate::report::words::percent;

const QUICK_FIRST_USELESS: &str = "NVIDIA's driver 580 compiles no faster unoptimised; unless yours does, \
                             leave --quick-first off";
const KEY_CHANGED: &str = "a driver option or setting has changed the code that the driver \
    compiles; the next warm-up or `vkwarm precompile` compiles for it, or says why it cannot";
const UNKEYED: &str = "vkwarm 0.1 stored results without the driver's pipeline keys, so they are \
    not served; the next warm-up or `vkwarm precompile` replaces them";
/// How many reasons of one sort are named.
const MAX_REASONS_SHOWN: usize = 4;

/// The lines that tell a player what became of the program's pipelines.
pub fn explain(launch: &Launch) -> Vec<String> {
    let mut lines: Vec<_> = launch.unreadable.iter().map(ToString::to_string).collect();
    let (counts, learned) = (launch.counts(), launch.learned());
    let mut counted = of_counts(&counts);
    counted.splice(1..1, served(&counts));
    lines.extend(counted);
    let learned = (learned > 0).then(|| count(learned, "new pipeline"));
    lines.extend(learned.map(|learned| format!("learned {learned} for the next launch")));
    for (reason, advice) in [(MissReason::KeyChanged, KEY_CHANGED), (MissReason::Unkeyed, UNKEYED)]
    {
        lines.extend(counts.miss_reasons.contains_key(&reason).then(|| advice.into()));
    }
    let only_warms =
        launch.devices.values().find(|it| it.variant.seen.backend == Backend::DriverCache);
    lines.extend(only_warms.map(|device| match &device.old_layer {
        Some(layer) => format!(
            "the layer {layer} is too old for pipeline binaries, so nothing can be served beneath \
             it; update it, or turn it off"
        ),
        None => format!(
            "{} can be served nothing; vkwarm can only warm its driver's own cache",
            device.device_name
        ),
    }));
    let is_quick_first_useless = |it: &DeviceReport| {
        Quirks::of(it.driver_id).always_optimises && it.counts.quick_created > 0
    };
    lines.extend(
        launch.devices.values().any(is_quick_first_useless).then(|| QUICK_FIRST_USELESS.into()),
    );
    lines
}

/// The lines that say what the counts may lack.
pub fn explain_gaps(gaps: &[Gap]) -> impl Iterator<Item = String> {
    gaps.iter().map(|gap| format!("the counts are incomplete: {gap}"))
}

/// The line with the served rate. `None` if no pipeline of the launch cost compile time.
fn served(counts: &Counts) -> Option<String> {
    let (rate, costly) = (percent(counts.served_rate()?), counts.costly());
    let passed = counts.passed_through.saturating_sub(counts.compile_free);
    Some(format!(
        "served {rate} of the {costly} that cost compile time; {passed} of those passed through"
    ))
}

/// The misses by their reasons in words. Only a crash or a stall is a quarantine.
fn misses_by_reason(counts: &Counts) -> BTreeMap<String, u64> {
    let mut words = BTreeMap::<String, u64>::new();
    for (&reason, &number) in &counts.miss_reasons {
        let fields: Vec<_> = counts.changed_fields.keys().map(String::as_str).collect();
        let (text, number) = match reason {
            MissReason::ProfileChanged if !fields.is_empty() => {
                (format!("{} ({})", reason.describe(), fields.join(", ")), number)
            }
            MissReason::Quarantined => (
                reason.describe().into(),
                number.saturating_sub(counts.miss_problems.values().sum()),
            ),
            _ => (reason.describe().into(), number),
        };
        words.insert(text, number);
    }
    for (&problem, number) in &counts.miss_problems {
        *words.entry(describe_problem(problem).into()).or_default() += number;
    }
    words
}

fn of_counts(counts: &Counts) -> Vec<String> {
    let Counts { created, hits, misses, passed_through, hitches, .. } = *counts;
    let (seconds, limit) = (counts.micros as f64 / 1e6, HITCH_MICROS / 1000);
    let mut lines = vec![
        format!(
            "{}: {hits} hit, {misses} missed, {passed_through} passed through",
            count(created, "pipeline")
        ),
        format!("{seconds:.3} s in pipeline creation; hitches over {limit} ms: {hitches}"),
    ];
    let special = [
        ("from the driver's own cache", counts.driver_cache_hits),
        ("on derived pipelines", counts.derived_hits),
    ];

    let sorts: [(&str, BTreeMap<String, u64>); 6] = [
        ("hits", special.into_iter().map(|(what, number)| (what.into(), number)).collect()),
        ("misses", misses_by_reason(counts)),
        ("created unoptimised", unoptimised_by_outcome(counts)),
        ("not created unoptimised", counts.quick_skips.clone()),
        ("passed through", counts.pass_reasons.clone()),
        ("not recorded", counts.drops.clone()),
    ];
    lines.extend(
        sorts.into_iter().filter_map(|(sort, reasons)| Some(format!("{sort}: {}", list(reasons)?))),
    );

    lines
}

fn unoptimised_by_outcome(counts: &Counts) -> BTreeMap<String, u64> {
    let mut outcomes = counts.quick_failures.clone();
    outcomes.insert("swapped for the optimised one".into(), counts.quick_swapped);
    let waiting = outcomes.values().fold(counts.quick_created, |left, &it| left.saturating_sub(it));
    outcomes.insert("still waiting".into(), waiting);
    outcomes
}

/// "3 this, 1 that", the commonest first; `None` if there is nothing to list.
fn list(reasons: BTreeMap<String, u64>) -> Option<String> {
    let mut reasons: Vec<_> = reasons.into_iter().filter(|&(_, number)| number > 0).collect();
    reasons.sort_by_key(|&(_, number)| Reverse(number));
    let shown =
        if reasons.len() > MAX_REASONS_SHOWN + 2 { MAX_REASONS_SHOWN } else { reasons.len() };
    let others: u64 = reasons.drain(shown..).map(|(_, number)| number).sum();
    reasons.extend((others > 0).then(|| ("for other reasons".into(), others)));
    let parts: Vec<_> =
        reasons.iter().map(|(reason, number)| format!("{number} {reason}")).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_miss_has_its_reason_and_a_changed_profile_its_field() {
        let counts = Counts {
            created: 9,
            hits: 5,
            misses: 4,
            miss_reasons: [(MissReason::NeverSeen, 1), (MissReason::ProfileChanged, 3)].into(),
            changed_fields: [("robustBufferAccess".into(), 3)].into(),
            micros: 1_500_000,
            hitches: 2,
            ..Counts::default()
        };
        let expected = [
            "9 pipelines: 5 hit, 4 missed, 0 passed through",
            "1.500 s in pipeline creation; hitches over 20 ms: 2",
            "misses: 3 profile changed (robustBufferAccess), 1 never seen before",
        ];
        assert_eq!(of_counts(&counts), expected);
    }

    #[test]
    fn only_a_crash_or_a_stall_is_called_a_quarantine() {
        use vkwarm_cache_format::Problem::{Crashed, Stalled, Unsupported};
        let counts = Counts {
            miss_reasons: [(MissReason::Quarantined, 170)].into(),
            miss_problems: [(Unsupported, 168), (Crashed, 1), (Stalled, 1)].into(),
            ..Counts::default()
        };
        assert_eq!(of_counts(&counts)[2], "misses: 168 unsupported, 2 quarantined");
    }

    #[test]
    fn what_passed_through_counts_against_the_served_rate_unless_it_compiles_nothing() {
        let line = |hits, passed_through, compile_free| {
            let created = hits + passed_through;
            served(&Counts { created, hits, passed_through, compile_free, ..Counts::default() })
        };
        let expected = "served 25.0% of the 8 that cost compile time; 6 of those passed through";
        assert_eq!(line(2, 10, 4).unwrap(), expected);
        assert!(line(0, 5, 0).unwrap().starts_with("served 0.0%"));
        assert!(line(99_999, 1, 0).unwrap().starts_with("served 99.9%"));
        assert_eq!(line(0, 3, 3), None);
    }

    #[test]
    fn every_unoptimised_pipeline_has_its_fate() {
        let counts = Counts {
            quick_created: 9,
            quick_swapped: 6,
            quick_failures: [("destroyed first".into(), 1)].into(),
            quick_skips: [("a library".into(), 4)].into(),
            ..Counts::default()
        };
        let expected = [
            "created unoptimised: 6 swapped for the optimised one, 2 still waiting, 1 destroyed first",
            "not created unoptimised: 4 a library",
        ];
        assert_eq!(of_counts(&counts)[2..], expected);
    }
}

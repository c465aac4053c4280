//! The totals and problems of a run, as lines of text.

use std::{cmp::Reverse, collections::BTreeMap};

use vkwarm_coordinator::totals::{Counts, Totals};
use vkwarm_recipe::Hash;
use vkwarm_store::{PipelineProblem, text::count};

use super::words::word;

/// How many different reasons are shown for each kind of problem.
const MAX_REASONS_SHOWN: usize = 5;
/// How many characters of a reason are shown.
const MAX_REASON_CHARS: usize = 300;

/// The warning for a run whose workers get other pipeline keys than the program did.
pub const UNREPRODUCED: &str = "workers cannot reproduce the pipeline keys of the last launch, so \
    those results are not served and not compiled again. Unless the driver or its settings have \
    changed since, the program has a setting that is not learned, such as one that names a path: \
    give vkwarm the same one. A target's workers read ~/.drirc only if its environment sets HOME";

/// One cache's totals: a line of counts, then what was not prepared and why.
pub fn totals(title: &str, totals: &Totals) -> Vec<String> {
    let Counts { total, compiled, from_store, pending, crashed, stalled, .. } = totals.counts;
    let pending = pending.saturating_sub(totals.evicted + totals.other_width);
    let mut lines = vec![match (total, compiled + pending + totals.other_width) {
        (0, _) => format!("{title}: no pipelines yet"),
        (_, 0) if totals.is_sound() => {
            format!("{title}: {}, {from_store} ready, nothing to compile", count(total, "pipeline"))
        }
        _ => format!(
            "{title}: {}, {compiled} compiled, {from_store} ready before",
            count(total, "pipeline")
        ),
    }];
    lines.extend(problems(&totals.problems));
    let shaders = count(totals.missing_shaders, "missing shader");
    let remarks = [
        (crashed + stalled, "quarantined for this driver; --retry tries again".into()),
        match totals.missing_shaders {
            0 => (pending, "pending; run again to go on".into()),
            _ => (
                pending,
                format!("pending, with {shaders}; `vkwarm scan` or a launch supplies the code"),
            ),
        },
        (
            totals.evicted,
            "evicted for room; each comes back once it is used, or with --retry".into(),
        ),
        (totals.other_width, "pending for a 32-bit program".into()),
        (totals.dormant, "dormant: the program no longer makes their shaders".into()),
        (
            totals.warnings,
            "with SPIR-V that the validator faults and the driver takes; --strict lists them"
                .into(),
        ),
    ];
    let remarks = remarks.into_iter().filter(|(number, _)| *number > 0);
    lines.extend(remarks.map(|(number, remark): (u64, String)| format!("  {number} {remark}")));
    lines.extend((totals.unreproduced > 0).then(|| format!("  {UNREPRODUCED}")));
    lines
}

/// A few lines for each kind of problem, with its commonest reasons.
pub fn problems(problems: &[PipelineProblem]) -> Vec<String> {
    by_reason(problems.iter().map(|it| (it.identity, it.outcome, &*it.reason)), word)
}

/// A few lines for each kind, under its `title`, with its pipelines' commonest reasons.
pub fn by_reason<'a, Group: Ord>(
    pipelines: impl Iterator<Item = (Hash, Group, &'a str)>,
    title: impl Fn(Group) -> String,
) -> Vec<String> {
    let mut kinds = BTreeMap::<Group, BTreeMap<&str, (usize, Hash)>>::new();
    for (identity, kind, reason) in pipelines {
        kinds.entry(kind).or_default().entry(reason).or_insert((0, identity)).0 += 1;
    }
    let mut lines = Vec::new();
    for (kind, reasons) in kinds {
        let mut reasons: Vec<_> = reasons.into_iter().collect();
        reasons.sort_by_key(|&(_, (number, _))| Reverse(number));
        let all: usize = reasons.iter().map(|(_, (number, _))| number).sum();
        lines.push(format!("  {all} {}:", title(kind)));
        for &(reason, (number, first)) in reasons.iter().take(MAX_REASONS_SHOWN) {
            let which = if number == 1 { first.to_string() } else { format!("{number} pipelines") };
            lines.push(format!("    {which}: {reason:.MAX_REASON_CHARS$}"));
        }
        if reasons.len() > MAX_REASONS_SHOWN {
            lines.push("    and others, which --json lists".into());
        }
    }
    lines
}

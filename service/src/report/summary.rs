//! What a run of the workers came to, in words.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::Serialize;
use vkwarm_cache_format::{Backend, KnownStamp, Stamp};
use vkwarm_recipe::Hash;

use super::say::{count, word};
use crate::engine::{Counts, Totals, Trouble};

/// How many different reasons are shown for each kind of problem.
const REASONS_SHOWN: usize = 5;
/// How many characters of a reason are shown.
const REASON_WIDTH: usize = 300;

/// What it means that workers get other pipeline keys than the program.
pub const UNREPRODUCED: &str = "workers cannot reproduce the pipeline keys of the last launch, so \
    those results are not served and not compiled again. Unless the driver or its settings have \
    changed since, the program has a setting that is not learned, such as one that names a path: \
    give vkwarm the same one";

/// A driver and GPU, as reports name them.
#[derive(Clone, Debug, Serialize)]
pub struct StampView {
    pub backend: Backend,
    /// The stamp's name.
    pub stamp: Hash,
    pub device: String,
    pub driver: String,
    /// What the name is a hash of.
    pub stamp_fields: Stamp,
}

impl From<KnownStamp> for StampView {
    fn from(known: KnownStamp) -> Self {
        Self {
            backend: known.stamp.backend,
            stamp: known.stamp.id(),
            device: known.device_name,
            driver: known.driver_name,
            stamp_fields: known.stamp,
        }
    }
}

impl std::fmt::Display for StampView {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let width = if self.stamp_fields.pointer_width == 32 { ", 32-bit" } else { "" };
        write!(f, "{}, {}{width} ({} back end)", self.device, self.driver, self.backend.name())
    }
}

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
    lines.extend(troubles(&totals.problems));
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

/// Why a run compiles pipelines again that had `unkeyed` results.
pub fn replacing_unkeyed(title: &str, unkeyed: u64) -> String {
    format!(
        "{title}: replacing {} that vkwarm 0.1 stored without the driver's pipeline keys, since they \
         may lack a workaround that the program needs",
        count(unkeyed, "result")
    )
}

/// A few lines for each kind of problem, with its commonest reasons.
pub fn troubles(troubles: &[Trouble]) -> Vec<String> {
    by_reason(troubles.iter().map(|it| (it.identity, it.outcome, &*it.reason)), word)
}

/// A few lines for each kind, under its `title`, with its pipelines' commonest reasons.
pub fn by_reason<'a, Kind: Ord>(
    pipelines: impl Iterator<Item = (Hash, Kind, &'a str)>,
    title: impl Fn(Kind) -> String,
) -> Vec<String> {
    let mut kinds = BTreeMap::<Kind, BTreeMap<&str, (usize, Hash)>>::new();
    for (identity, kind, reason) in pipelines {
        kinds.entry(kind).or_default().entry(reason).or_insert((0, identity)).0 += 1;
    }
    let mut lines = Vec::new();
    for (kind, reasons) in kinds {
        let mut reasons: Vec<_> = reasons.into_iter().collect();
        reasons.sort_by_key(|&(_, (number, _))| Reverse(number));
        let all: usize = reasons.iter().map(|(_, (number, _))| number).sum();
        lines.push(format!("  {all} {}:", title(kind)));
        for &(reason, (number, first)) in reasons.iter().take(REASONS_SHOWN) {
            let which = if number == 1 { first.to_string() } else { format!("{number} pipelines") };
            lines.push(format!("    {which}: {reason:.REASON_WIDTH$}"));
        }
        if reasons.len() > REASONS_SHOWN {
            lines.push("    and others, which --json lists".into());
        }
    }
    lines
}

//! The report of `precompile` for one driver.

use serde::Serialize;
use vkwarm_coordinator::{
    shards::Shard,
    totals::{Counts, Totals},
};
use vkwarm_store::Cache;

use crate::{error::Error, report::StampView, warm::Warmed};

/// The totals of all caches for one driver, and of each cache.
#[derive(Default, Serialize)]
pub struct Report {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    #[serde(flatten)]
    pub stamp: Option<StampView>,
    #[serde(flatten)]
    pub totals: Totals,
    /// The records that were lost in damaged parts, and that no earlier command has reported.
    pub damaged_part_records: u64,
    pub caches: Vec<CacheReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

#[derive(Serialize)]
pub struct CacheReport {
    #[serde(flatten)]
    pub cache: Cache,
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(skip)]
    pub totals: Totals,
}

impl Report {
    /// The report for a driver that was found, of a run that did `shard` of the work.
    pub(super) fn of(warmed: Warmed, shard: Option<Shard>) -> Self {
        let Warmed { stamp, caches, error, .. } = warmed;
        let mut report = Self { shard, stamp: Some(stamp.into()), error, ..Self::default() };
        for (cache, totals) in caches {
            report.totals.add(totals.clone());
            report.caches.push(CacheReport { cache, counts: totals.counts, totals });
        }
        report
    }

    /// Why the build does not meet `--max-unsupported`, if it does not. Only after a run that went
    /// through its plan are the pending pipelines those that wait for code.
    pub(super) fn shortfall(&self, most: u64, ran_through: bool) -> Option<String> {
        let Totals { counts, evicted, other_width, .. } = self.totals;
        let Counts { total, compiled, from_store, unsupported, pending, .. } = counts;
        let waiting = if ran_through { pending.saturating_sub(evicted + other_width) } else { 0 };
        let is_empty_shard = self.shard.is_some() && total == 0;
        if unsupported + waiting > most {
            let lacking = match waiting {
                0 => format!("{unsupported} unsupported"),
                _ => format!("{unsupported} unsupported and {waiting} without shader code"),
            };
            return Some(format!("{lacking} is over --max-unsupported {most}"));
        }
        (compiled + from_store == 0 && !is_empty_shard)
            .then(|| "no pipeline has a result, which --max-unsupported does not allow".into())
    }
}

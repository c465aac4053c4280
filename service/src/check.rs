//! Checking the report of a launch against a budget of misses, hitches and stutters.

use std::{cmp::Reverse, fs::File, io::Read, path::Path};

use serde::{Deserialize, Serialize};
use vkwarm_protocol::launch::Offender;
use vkwarm_store::{history::Frames, text};

use crate::error::{Error, Result};

const MAX_REPORT_BYTES: u64 = 16 << 20;

/// The fields of a `vkwarm run` report that the check reads.
#[derive(Deserialize)]
struct Launch {
    created: u64,
    hits: u64,
    misses: u64,
    layer_loaded: Option<bool>,
    /// A report without this field is complete.
    complete: Option<bool>,
    #[serde(default)]
    worst: Vec<Offender>,
    frames: Option<Frames>,
}

/// The limits that a launch is held to. With none, no miss is allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    pub max_misses: Option<u64>,
    pub max_hitch_ms: Option<f64>,
    /// The most stutters of any cause.
    pub max_stutters: Option<u64>,
    pub max_pipeline_stutters: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct Verdict {
    pub holds: bool,
    pub created: u64,
    pub misses: u64,
    pub frames: Option<Frames>,
    /// Each budget that was broken, in words.
    pub broken: Vec<String>,
    /// The pipelines that broke a budget, the slowest first.
    pub offenders: Vec<Offender>,
}

/// Judges the file `report`.
pub fn check(report: &Path, mut budget: Budget) -> Result<Verdict> {
    let unusable = |why| {
        Error::Usage(format!("{}: {why}; `vkwarm run --report` writes one", report.display()))
    };
    if budget == Budget::default() {
        budget.max_misses = Some(0);
    }
    Ok(judge(read(report).map_err(unusable)?, budget))
}

fn read(path: &Path) -> Result<Launch, String> {
    let mut bytes = Vec::new();
    let size =
        File::open(path).and_then(|file| file.take(MAX_REPORT_BYTES + 1).read_to_end(&mut bytes));
    if size.map_err(|error| format!("cannot be read: {error}"))? as u64 > MAX_REPORT_BYTES {
        return Err(format!("is over {} MiB, and so no report", MAX_REPORT_BYTES >> 20));
    }
    serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
        .map_err(|error| format!("is no report: {error}"))
}

fn judge(launch: Launch, budget: Budget) -> Verdict {
    let Budget { max_misses, max_hitch_ms, max_stutters, max_pipeline_stutters } = budget;
    let Launch { created, hits, misses, layer_loaded, complete, worst: mut offenders, frames } =
        launch;
    let too_many = max_misses.filter(|&limit| misses > limit);
    let is_hitch = |it: &Offender| max_hitch_ms.is_some_and(|limit| it.micros as f64 > limit * 1e3);
    offenders.retain(|it| is_hitch(it) || too_many.is_some() && it.miss.is_some());
    offenders.sort_by_key(|it| Reverse(it.micros));
    let hitch = offenders.first().filter(|it| is_hitch(it)).zip(max_hitch_ms);
    let over = |count: Option<u64>, limit: Option<u64>, what: &str| {
        let (number, limit) = count.zip(limit).filter(|(count, limit)| count > limit)?;
        Some(format!("{}, and the budget is {limit}", text::count(number, what)))
    };
    let broken = [
        (max_stutters.or(max_pipeline_stutters).is_some() && frames.is_none_or(|it| it.count == 0))
            .then(|| "the report has no frames, so no stutter could be counted".into()),
        over(frames.map(|it| it.stutters), max_stutters, "stutter"),
        over(frames.map(|it| it.pipeline_stutters), max_pipeline_stutters, "pipeline stutter"),
        (layer_loaded == Some(false))
            .then(|| "the layer was never loaded, so nothing was measured".into()),
        (complete == Some(false)).then(|| {
            "the report is incomplete, so misses and hitches may be missing; its `explanation` says why".into()
        }),
        max_misses
            .filter(|_| created > 0 && hits + misses == 0)
            .map(|_| "every pipeline was passed through, so no miss could be counted".into()),
        too_many.map(|limit| format!("{misses} of {created} missed, and the budget is {limit}")),
        hitch.map(|(worst, limit)| {
            format!("a hitch of {:.1} ms, and the budget is {limit} ms", worst.micros as f64 / 1e3)
        }),
    ];
    let broken: Vec<_> = broken.into_iter().flatten().collect();
    Verdict { holds: broken.is_empty(), created, misses, frames, broken, offenders }
}

#[cfg(test)]
mod tests {
    use vkwarm_protocol::launch::MissReason;
    use vkwarm_recipe::Kind;

    use super::*;

    /// The offenders' milliseconds, or `None` if the budget holds.
    fn offenders(max_misses: Option<u64>, max_hitch_ms: Option<f64>) -> Option<Vec<u64>> {
        let missed = Some(MissReason::NeverSeen);
        let worst = [(5, missed), (30, None), (40, missed)].map(|(millis, miss)| Offender {
            problem: None,
            identity: None,
            kind: Kind::Compute,
            micros: millis * 1000,
            miss,
            name: None,
        });
        let launch = Launch {
            created: 9,
            hits: 7,
            misses: 2,
            layer_loaded: Some(true),
            complete: None,
            worst: worst.into(),
            frames: None,
        };
        let verdict = judge(launch, Budget { max_misses, max_hitch_ms, ..Budget::default() });
        (!verdict.holds).then(|| verdict.offenders.iter().map(|it| it.micros / 1000).collect())
    }

    #[test]
    fn a_budget_holds_up_to_its_limit_and_then_names_its_own_offenders() {
        assert_eq!(offenders(Some(2), Some(40.0)), None);
        assert_eq!(offenders(Some(1), None), Some(vec![40, 5]));
        assert_eq!(offenders(Some(2), Some(25.0)), Some(vec![40, 30]));
    }
}

//! What `precompile` prints, for one driver or for every target.

use serde::Serialize;

use crate::{
    cli::Common,
    driver::Choice,
    engine::{Counts, Totals},
    error::{Error, Status},
    home::Cache,
    report::{say, summary::StampView},
    shards::Shard,
    targets::warn_of_twins,
};

/// What came of the work for one driver.
#[derive(Serialize)]
pub struct Report {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    #[serde(flatten)]
    pub stamp: Option<StampView>,
    #[serde(flatten)]
    pub totals: Totals,
    pub caches: Vec<CacheReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    pub lines: Vec<String>,
    #[serde(skip)]
    pub status: Status,
}

#[derive(Serialize)]
pub struct CacheReport {
    #[serde(flatten)]
    pub cache: Cache,
    #[serde(flatten)]
    pub counts: Counts,
}

/// What came of `--all-targets`. A pipeline counts once for each target.
#[derive(Serialize)]
struct Reports {
    #[serde(flatten)]
    totals: Totals,
    targets: Vec<Report>,
}

impl Report {
    pub fn new(choice: &Choice, shard: Option<Shard>) -> Self {
        let target = choice.target.as_ref().map(|target| target.name.clone());
        let (stamp, totals, caches, error, lines) = Default::default();
        Self { target, shard, stamp, totals, caches, error, lines, status: Status::Done }
    }

    pub fn heading(&self) -> String {
        self.target.as_ref().map_or(String::new(), |name| format!("target {name}: "))
    }

    /// Why the build does not meet `--max-unsupported`, if it does not. Only after a run that went
    /// through its plan are the pending pipelines those that wait for code.
    pub fn shortfall(&self, most: u64, ran_through: bool) -> Option<String> {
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

    pub fn tell_error(&self) {
        if let Some(error) = self.error.as_ref().filter(|_| self.status != Status::Interrupted) {
            say::note(format_args!("error: {}{error}", self.heading()));
        }
    }
}

/// The report of a target that `error` kept from being built. The others still are.
pub fn unbuilt(choice: &Choice, error: &Error) -> Report {
    Report { status: error.status(), error: Some(error.to_string()), ..Report::new(choice, None) }
}

/// Prints every target's report, and gives the highest of their exit codes.
pub fn tell_of_all(targets: Vec<Report>, common: &Common) -> Status {
    let mut all = Reports { totals: Totals::default(), targets };
    all.targets.iter().for_each(|report| all.totals.add(report.totals.clone()));
    common.print(&all, |all| all.targets.iter().flat_map(|it| it.lines.clone()).collect());
    let stamps =
        all.targets.iter().map(|it| Some((it.target.as_deref()?, it.stamp.as_ref()?.stamp)));
    warn_of_twins(stamps.flatten());
    all.targets.iter().for_each(Report::tell_error);
    let statuses = all.targets.iter().map(|report| report.status);
    statuses.max_by_key(|&status| status as u8).unwrap_or(Status::Done)
}

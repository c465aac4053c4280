//! Writing one pipeline as a small `.foz`, for a driver's bug report.

use std::path::PathBuf;

use serde::Serialize;
use vkwarm_cache_format::{Outcome, Problem, Snapshot};
use vkwarm_coordinator::workers::WorkerExit;
use vkwarm_recipe::{Hash, Kind};
use vkwarm_store::{Cache, CacheSelection, Context, export};

use crate::{
    error::{Error, Result},
    lookup::Found,
    notice::Notice,
    output,
    report::StampView,
    subject::{self, Imported},
};

#[derive(Serialize)]
pub struct Report {
    /// `None` if the pipeline is from the inputs.
    #[serde(flatten)]
    pub cache: Option<Cache>,
    pub identity: Hash,
    #[serde(serialize_with = "vkwarm_store::text::lossy_path")]
    pub output: PathBuf,
    pub problems: Vec<StampProblem>,
}

/// The problem that one driver had with the pipeline.
#[derive(Serialize)]
pub struct StampProblem {
    #[serde(flatten)]
    pub stamp: StampView,
    pub outcome: Problem,
    pub reason: String,
    #[serde(flatten)]
    pub death: WorkerExit,
}

/// Writes the pipeline that `name` fits to `output`.
/// With `force`, it replaces a file that is not an earlier output of this kind.
pub fn repro(
    name: &str,
    inputs: &[PathBuf],
    output: PathBuf,
    force: bool,
    caches: CacheSelection,
    context: &Context,
) -> Result<Report> {
    output::check_replaceable_by_repro(&output, force)?;
    let imported = subject::sources(inputs, caches)?
        .map(|sources| Imported::new(sources, caches))
        .transpose()?;
    let Found { identity, holders } = subject::find(name, imported.as_ref(), caches)?;
    let mut problems = Vec::new();
    // Several apps can have the pipeline. One in which it had a problem is preferred, for that
    // app's profile.
    let mut chosen = &holders[0];
    for holder in &holders {
        problems = stamp_problems(&Snapshot::open(&holder.0.path)?, identity)?;
        if !problems.is_empty() {
            chosen = holder;
            break;
        }
    }
    let (cache, usage) = chosen.clone();
    if usage.kind == Kind::ShaderObjects {
        return Err(Error::Usage(format!(
            "{identity} holds shader objects, which a .foz cannot carry; `vkwarm seed export` can"
        )));
    }
    let written =
        export::foz::write(&Snapshot::open(&cache.path)?, vec![(identity, usage)], &output)?;
    written.lost.into_iter().for_each(|what| context.notify(Notice::NotInReplay(what)));
    Ok(Report { cache: imported.is_none().then_some(cache), identity, output, problems })
}

fn stamp_problems(snapshot: &Snapshot, identity: Hash) -> Result<Vec<StampProblem>> {
    let (stamps, mut stamp_problems) = (snapshot.stamps()?, Vec::new());
    for (variant, known) in snapshot.variants()? {
        if let Ok(Some(Outcome::Problem { problem, reason })) = snapshot.outcome(variant, identity)
            && let Some(stamp) = stamps.get(&known.stamp)
        {
            let (stamp, death) = (stamp.clone().into(), WorkerExit::from_reason(&reason));
            stamp_problems.push(StampProblem { stamp, outcome: problem, reason, death });
        }
    }
    stamp_problems.sort_by_key(|found| std::cmp::Reverse(found.outcome));
    Ok(stamp_problems)
}

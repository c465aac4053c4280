//! Writing one pipeline as a small `.foz`, for a driver's bug report.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Serialize;
use vkwarm_cache_format::{Outcome, Problem, Snapshot, Usage};
use vkwarm_coordinator::workers::WorkerExit;
use vkwarm_recipe::Hash;
use vkwarm_store::{Cache, CacheSelection, Context, export};

use crate::{
    error::{Error, Result},
    notice::Notice,
    output,
    report::StampView,
};

/// How many of the pipelines that a prefix fits are named.
const MAX_MATCHES_SHOWN: usize = 5;

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub cache: Cache,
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

/// Writes the pipeline whose identity starts with `prefix`, which is in lower case, to `output`.
/// With `force`, it replaces a file that is not an earlier output of this kind.
pub fn repro(
    prefix: &str,
    output: PathBuf,
    force: bool,
    caches: CacheSelection,
    context: &Context,
) -> Result<Report> {
    output::check_replaceable_by_repro(&output, force)?;
    let (identity, holders) = find(prefix, caches.some_existing()?)?;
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
    let written =
        export::foz::write(&Snapshot::open(&cache.path)?, vec![(identity, usage)], &output)?;
    written.lost.into_iter().for_each(|what| context.notify(Notice::NotInReplay(what)));
    Ok(Report { cache, identity, output, problems })
}

/// The one pipeline whose identity, or a former one, starts with `prefix`, and the caches that have it.
fn find(prefix: &str, caches: Vec<Cache>) -> Result<(Hash, Vec<(Cache, Usage)>)> {
    let mut found = BTreeMap::<Hash, Vec<_>>::new();
    for cache in caches {
        for (identity, usage) in matches(&Snapshot::open(&cache.path)?, prefix)? {
            found.entry(identity).or_default().push((cache.clone(), usage));
        }
    }
    if found.len() > 1 {
        let some: Vec<_> = found.keys().take(MAX_MATCHES_SHOWN).map(Hash::to_string).collect();
        let (count, some) = (found.len(), some.join(", "));
        return Err(Error::Usage(format!("{count} pipelines start with {prefix}, such as {some}")));
    }
    let advice = "`vkwarm precompile --json` lists those with problems";
    found.pop_first().ok_or(Error::Usage(format!("no pipeline starts with {prefix}; {advice}")))
}

/// The pipelines of one cache that `prefix` fits, by their present identities.
fn matches(snapshot: &Snapshot, prefix: &str) -> Result<BTreeMap<Hash, Usage>> {
    let fits = |identity: Hash| identity.to_string().starts_with(prefix);
    let mut found = BTreeMap::new();
    for entry in snapshot.usages() {
        found.extend(Some(entry?).filter(|&(identity, _)| fits(identity)));
    }
    for former in snapshot.former_names() {
        let former = former?;
        if fits(former) {
            let identity = snapshot.current_name(former)?;
            found.extend(snapshot.usage(identity)?.map(|usage| (identity, usage)));
        }
    }
    Ok(found)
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

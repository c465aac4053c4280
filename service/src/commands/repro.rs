//! `vkwarm repro`.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Serialize;
use vkwarm_cache_format::{Outcome, Problem, Snapshot, Usage};
use vkwarm_recipe::Hash;

use crate::{
    cli::Common,
    error::{Error, Result, Status},
    home::Cache,
    report::{say, summary::StampView},
    seeds::archive,
    workers::Death,
};

/// How many of the pipelines that a prefix fits are named.
const MATCHES_SHOWN: usize = 5;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The pipeline's identity, or enough of its start to tell it from the others
    #[arg(value_parser = prefix)]
    identity: String,
    /// The .foz archive to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    cache: Cache,
    identity: Hash,
    #[serde(serialize_with = "crate::report::lossy_path")]
    output: PathBuf,
    problems: Vec<Incident>,
}

/// What one driver made of the pipeline.
#[derive(Serialize)]
struct Incident {
    #[serde(flatten)]
    stamp: StampView,
    outcome: Problem,
    reason: String,
    #[serde(flatten)]
    death: Death,
}

fn prefix(text: &str) -> Result<String, String> {
    match (1..=32).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_hexdigit()) {
        true => Ok(text.to_ascii_lowercase()),
        false => Err("expected up to 32 hexadecimal digits, as `vkwarm precompile` shows".into()),
    }
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let output = arguments.output.clone();
    if crate::home::is_a_cache(&output) {
        return Err(Error::Usage(format!("{} is a cache; name another file", output.display())));
    }
    let (identity, holders) = find(&arguments.identity, common.some_existing()?)?;
    let mut problems = Vec::new();
    // Several apps can have the pipeline. The profile that matters is one that had trouble.
    let mut chosen = &holders[0];
    for holder in &holders {
        problems = incidents(&Snapshot::open(&holder.0.path)?, identity)?;
        if !problems.is_empty() {
            chosen = holder;
            break;
        }
    }
    let (cache, usage) = chosen.clone();
    let written = archive::write(&Snapshot::open(&cache.path)?, vec![(identity, usage)], &output)?;
    written.lost.iter().for_each(|it| say::note(format_args!("a replay will not have {it}")));
    common.print(&Report { cache, identity, output, problems }, lines);
    Ok(Status::Done)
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
        let some: Vec<_> = found.keys().take(MATCHES_SHOWN).map(Hash::to_string).collect();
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

fn incidents(snapshot: &Snapshot, identity: Hash) -> Result<Vec<Incident>> {
    let (stamps, mut incidents) = (snapshot.stamps()?, Vec::new());
    for (variant, known) in snapshot.variants()? {
        if let Ok(Some(Outcome::Problem { problem, reason })) = snapshot.outcome(variant, identity)
            && let Some(stamp) = stamps.get(&known.stamp)
        {
            let (stamp, death) = (stamp.clone().into(), Death::told_by(&reason));
            incidents.push(Incident { stamp, outcome: problem, reason, death });
        }
    }
    incidents.sort_by_key(|incident| std::cmp::Reverse(incident.outcome));
    Ok(incidents)
}

fn lines(report: &Report) -> Vec<String> {
    let (identity, output) = (report.identity, report.output.display());
    let mut lines = vec![format!("wrote {identity} of {} to {output}", report.cache.title())];
    for Incident { stamp, outcome, reason, death } in &report.problems {
        lines.push(format!("{} on {stamp}", say::word(outcome)));
        lines.push(match &death.signal {
            Some(signal) => format!("  signal: {signal}"),
            None => format!("  {}", Death::without_output(reason)),
        });
        if let Some(output) = &death.last_output {
            lines.push("  the worker's last output:".into());
            lines.extend(output.lines().map(|line| format!("    {line}")));
        }
    }
    lines.extend(report.problems.is_empty().then(|| "no driver has had trouble with it".into()));
    lines
}

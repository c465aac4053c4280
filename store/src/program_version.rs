//! Which version of a program a seed or a launch is of.

use std::collections::BTreeSet;

use vkwarm_cache_format::{Generation, Record, Result, Snapshot, seed::Seed};

use crate::{context::Context, history::History, notes, notice::Notice};

/// The key of the note that holds the versions which the seeds of the latest import name.
const NOTE: &str = "seed/versions";

/// A generation's version: the caller's tag, else what the program told Vulkan.
fn of(generation: &Generation) -> Option<String> {
    generation.tag.clone().or(to_text(generation.application_version))
}

/// An `applicationVersion` as people write it.
pub fn to_text(version: u32) -> Option<String> {
    // Most programs pack three numbers as Vulkan's own version does, and the others count from 1.
    match version {
        0 => None,
        plain @ ..0x1000 => Some(plain.to_string()),
        packed => Some(format!("{}.{}.{}", packed >> 22, packed >> 12 & 0x3ff, packed & 0xfff)),
    }
}

/// The version of the program's latest launch.
pub fn launched(snapshot: &Snapshot) -> Result<Option<String>> {
    let (history, known) = (History::read(snapshot)?, snapshot.generations()?);
    let latest = history.launches.iter().take(1).flat_map(|launch| &launch.generations);
    Ok(latest.filter_map(|id| known.get(id)).find_map(of))
}

/// The highest version that any recording is of.
pub fn highest(snapshot: &Snapshot) -> Result<Option<String>> {
    let known = snapshot.generations()?.into_values();
    Ok(known.max_by_key(|it| (it.application_version, it.tag.clone())).as_ref().and_then(of))
}

/// The record that keeps the versions which `seeds` name.
pub fn record(seeds: &[Seed]) -> Record {
    let programs = seeds.iter().flat_map(Seed::programs);
    notes::record(NOTE, &programs.filter_map(|it| it.version.as_ref()).collect::<BTreeSet<_>>())
}

/// The versions that the seeds last imported name.
pub fn imported(snapshot: &Snapshot) -> Result<Vec<String>> {
    Ok(notes::read(snapshot, NOTE)?.unwrap_or_default())
}

/// Warns if the seeds last imported are of another version than the program: the `given` one,
/// else that of its latest launch.
pub fn warn_of_mismatch(snapshot: &Snapshot, given: Option<&str>, context: &Context) -> Result<()> {
    let seeds = imported(snapshot)?;
    if let Some(program) = given.map(String::from).or(launched(snapshot)?)
        && !seeds.is_empty()
        && !seeds.contains(&program)
    {
        context.notify(Notice::OtherVersion { seeds, program });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_reads_as_its_program_meant_it() {
        let version = |application_version, tag: Option<&str>| {
            of(&Generation { application_version, tag: tag.map(Into::into), engine_version: 9 })
        };
        assert_eq!(version(0, None), None);
        assert_eq!(version(7, None).unwrap(), "7");
        assert_eq!(version(1 << 22 | 2 << 12 | 3, None).unwrap(), "1.2.3");
        assert_eq!(version(7, Some("beta")).unwrap(), "beta");
    }
}

//! Which recordings are old enough to forget. A recording of unknown age or version is kept.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::SystemTime,
};

use vkwarm_cache_format::{Generation, Policy, Snapshot};
use vkwarm_coordinator::plan::references;
use vkwarm_recipe::Hash;
use vkwarm_store::program_version;

use crate::error::{Error, Result};

/// What makes a recording old. It must meet all that are given.
#[derive(Debug)]
pub struct Cutoff {
    /// It was last used before this time, in Unix seconds.
    pub not_seen_since: Option<u64>,
    /// No version of the program from this one on has used it.
    pub before_version: Option<String>,
    /// No version of the engine or translation layer from this one on has used it.
    pub before_engine_version: Option<String>,
}

impl Cutoff {
    /// Whether anything limits what is dropped.
    pub fn is_given(&self) -> bool {
        self.not_seen_since.is_some()
            || self.before_version.is_some()
            || self.before_engine_version.is_some()
    }

    /// The policy that drops the old pipelines, and their shaders if those are old too.
    pub fn policy(&self, snapshot: &Snapshot) -> Result<Policy> {
        let known = snapshot.generations()?;
        let older = [
            self.before_version.as_deref().map(|it| older_than(it, &known, program_version)),
            self.before_engine_version.as_deref().map(|it| older_than(it, &known, engine_version)),
        ];
        let older: Vec<_> = older.into_iter().flatten().collect::<Result<_>>()?;
        let is_old = |generations: &BTreeSet<Hash>, last_use: u64| {
            older.iter().all(|older| !generations.is_empty() && generations.is_subset(older))
                && self.not_seen_since.is_none_or(|day| (1..day).contains(&last_use))
        };
        let mut policy = Policy::default();
        for entry in snapshot.usages() {
            let (identity, usage) = entry?;
            if !is_old(&usage.generations, usage.last_use) {
                continue;
            }
            policy.forget.insert(identity);
            for shader in references::shaders_of(snapshot, identity)? {
                let used = snapshot.shader_use(shader)?;
                if used.is_none_or(|used| is_old(&used.generations, used.last_use)) {
                    policy.forget_shaders.insert(shader);
                }
            }
        }
        Ok(policy)
    }
}

/// A version, and whether it is a tag. Tags and Vulkan's numbers are not compared with each other.
#[derive(Debug, PartialEq)]
struct Version {
    text: String,
    /// The packed version number from `VkApplicationInfo`. `None` for a tag.
    packed: Option<u32>,
}

impl Version {
    /// The version for one of Vulkan's packed numbers. `None` for 0, which means that none was
    /// given.
    fn packed(number: u32) -> Option<Self> {
        program_version::to_text(number).map(|text| Self { text, packed: Some(number) })
    }

    fn is_before(&self, other: &Self) -> bool {
        match (self.packed, other.packed) {
            (Some(own), Some(other)) => own < other,
            (None, None) => numbers(&self.text)
                .zip(numbers(&other.text))
                .is_some_and(|(own, other)| own < other),
            _ => false,
        }
    }
}

fn program_version(generation: &Generation) -> Option<Version> {
    let tag = generation.tag.clone().map(|text| Version { text, packed: None });
    tag.or(Version::packed(generation.application_version))
}

fn engine_version(generation: &Generation) -> Option<Version> {
    Version::packed(generation.engine_version)
}

/// The numbers of a version such as `v1.10.0`, without the zeros at its end.
fn numbers(version: &str) -> Option<Vec<u64>> {
    let parts = version.strip_prefix('v').unwrap_or(version).split('.');
    let mut numbers: Vec<u64> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
    while numbers.pop_if(|last| *last == 0).is_some() {}
    Some(numbers)
}

/// The generations before the version `wanted`. That must be a version that the cache has seen, so
/// that a typing mistake cannot drop every recording.
fn older_than(
    wanted: &str,
    known: &BTreeMap<Hash, Generation>,
    version_of: fn(&Generation) -> Option<Version>,
) -> Result<BTreeSet<Hash>> {
    let versions: Vec<_> =
        known.iter().filter_map(|(&id, it)| Some((id, version_of(it)?))).collect();
    let Some(wanted_numbers) = numbers(wanted) else {
        return Err(Error::Usage(format!(
            "only versions such as 1.10.2 have an order, and {wanted:?} is none; use --not-seen-since"
        )));
    };
    let fits =
        versions.iter().filter(|(_, it)| numbers(&it.text).as_ref() == Some(&wanted_numbers));
    let Some((_, since)) = fits.max_by_key(|(_, version)| version.packed.is_none()) else {
        let seen: BTreeSet<_> =
            versions.iter().map(|(_, it)| (numbers(&it.text), &*it.text)).collect();
        let seen = Vec::from_iter(seen.into_iter().map(|(_, text)| text));
        let seen = if seen.is_empty() { "none".into() } else { seen.join(", ") };
        return Err(Error::Usage(format!(
            "version {wanted} was never seen; the cache knows {seen}"
        )));
    };
    Ok(versions.iter().filter(|(_, version)| version.is_before(since)).map(|(id, _)| *id).collect())
}

/// The start of a day, in Unix seconds.
pub fn day(text: &str) -> Result<u64, String> {
    let start = humantime::parse_rfc3339(&format!("{text}T00:00:00Z"));
    let start = start.map_err(|_| "expected a day, such as 2025-03-31")?;
    let since_1970 = start.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    (start <= SystemTime::now()).then_some(since_1970.as_secs()).ok_or("it has not come yet".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn older(wanted: &str, all: &[(u32, Option<&str>)]) -> Result<Vec<u8>, String> {
        let generation = |(number, &(application_version, tag)): (u8, &(u32, Option<&str>))| {
            let tag = tag.map(Into::into);
            (Hash([number; 16]), Generation { engine_version: 0, application_version, tag })
        };
        let found = older_than(wanted, &(0..).zip(all).map(generation).collect(), program_version);
        Ok(found.map_err(|error| error.to_string())?.iter().map(|id| id.0[0]).collect())
    }

    #[test]
    fn only_what_is_surely_earlier_is_older() {
        let tags = ["1.9", "v1.10.0", "1.11", "beta"].map(|tag| (0, Some(tag)));
        let all = [&tags[..], &[(0, None), (1 << 22, None), (2 << 22 | 3 << 12, None)]].concat();
        assert_eq!(older("1.10", &all), Ok(vec![0]));
        assert_eq!(older("2.3.0", &all), Ok(vec![5]));
        assert_eq!(older("8", &[(7, None), (8, None), (1 << 22, None)]), Ok(vec![0]));
        assert!(older("11.0", &all).unwrap_err().contains("1.0.0, 1.9, v1.10.0, 1.11"));
        assert!(older("beta", &all).unwrap_err().contains("--not-seen-since"));
    }

    #[test]
    fn a_day_is_one_of_the_past() {
        assert_eq!(day("1970-01-02"), Ok(86_400));
        assert!(["2025-02-30", "yesterday", "9999-01-01", ""].iter().all(|it| day(it).is_err()));
    }
}

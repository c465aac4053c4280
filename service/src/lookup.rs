//! Finding the pipeline that a user names: by its identity or the start of that, by its Fossilize
//! hash, or by its debug name.

use std::collections::{BTreeMap, BTreeSet};

use vkwarm_cache_format::{Snapshot, Usage};
use vkwarm_recipe::{Hash, foz};
use vkwarm_store::{Cache, Context, lock};

use crate::{
    error::{Error, Result},
    report::words::word,
};

/// How many of the pipelines that an ambiguous name fits are listed.
const MAX_MATCHES_SHOWN: usize = 20;

/// The fewest digits that count as the start of a Fossilize hash. Fewer are only an identity's.
const MIN_HASH_PREFIX: usize = 8;

/// One pipeline, and the caches that have it: at least one.
pub struct Found {
    pub identity: Hash,
    pub holders: Vec<(Cache, Usage)>,
}

/// The one pipeline of `caches` that `name` fits. A former identity fits too, and so does a
/// pipeline that the last launch has left in a part.
pub fn find(name: &str, caches: &[Cache], context: &Context) -> Result<Found> {
    let mut found = BTreeMap::<Hash, Vec<_>>::new();
    for cache in caches {
        lock::merge_parts_unless_busy(cache, context);
        for (identity, usage) in matches(&Snapshot::open(&cache.path)?, name)? {
            found.entry(identity).or_default().push((cache.clone(), usage));
        }
    }
    // A whole identity is never ambiguous, whatever debug names there are.
    if let Some(&exact) = found.keys().find(|it| it.to_string().eq_ignore_ascii_case(name.trim())) {
        found.retain(|&identity, _| identity == exact);
    }
    if found.len() > 1 {
        let listed =
            found.iter().take(MAX_MATCHES_SHOWN).map(|(&it, holders)| label(it, &holders[0].1));
        let more = (found.len() > MAX_MATCHES_SHOWN).then(|| "and others".into());
        let listed = Vec::from_iter(listed.chain(more)).join(", ");
        return Err(Error::Usage(format!(
            "{} pipelines match {name:?}; name one by its identity: {listed}",
            found.len()
        )));
    }
    let (identity, holders) = found.pop_first().ok_or_else(|| Error::Usage(format!(
        "no pipeline has {name:?} as the start of its identity, as its Fossilize hash or as its debug name; \
         `vkwarm stats` and `vkwarm report` list pipelines"
    )))?;
    Ok(Found { identity, holders })
}

/// The identities of the pipelines that `names` fit, one for each.
pub fn find_all(names: &[String], caches: &[Cache], context: &Context) -> Result<BTreeSet<Hash>> {
    names.iter().map(|name| Ok(find(name, caches, context)?.identity)).collect()
}

/// The hashes under which Fossilize's tools know a pipeline. One that never was in an archive has
/// the hash that an export gives it, which depends only on its identity.
pub fn foz_names(identity: Hash, usage: &Usage) -> Vec<u64> {
    match usage.foz_names.is_empty() {
        true => vec![foz::name_of(identity)],
        false => usage.foz_names.iter().copied().collect(),
    }
}

/// `name` as a whole Fossilize hash: 16 digits, or `0x` and any number of them.
pub fn parse_foz_name(name: &str) -> Option<u64> {
    let digits = name.trim().to_ascii_lowercase();
    u64::from_str_radix(
        digits.strip_prefix("0x").or(Some(&*digits).filter(|it| it.len() == 16))?,
        16,
    )
    .ok()
}

/// A pipeline's identity, with its kind and its debug name.
fn label(identity: Hash, usage: &Usage) -> String {
    let name = usage.name.as_ref().map_or(String::new(), |name| format!(" {name:?}"));
    format!("{identity} ({}{name})", word(usage.kind))
}

/// The pipelines of one cache that `name` fits, by their present identities.
fn matches(snapshot: &Snapshot, name: &str) -> Result<BTreeMap<Hash, Usage>> {
    let digits = name.trim().to_ascii_lowercase();
    let foz_name = parse_foz_name(name);
    let starts = |identity: Hash| !digits.is_empty() && identity.to_string().starts_with(&digits);
    let mut found = BTreeMap::new();
    for entry in snapshot.usages() {
        let (identity, usage) = entry?;
        let has_hash = foz_name
            .is_some_and(|it| usage.foz_names.contains(&it) || it == foz::name_of(identity));
        let starts_hash = || {
            foz_names(identity, &usage).iter().any(|it| format!("{it:016x}").starts_with(&digits))
        };
        if starts(identity)
            || has_hash
            || digits.len() >= MIN_HASH_PREFIX && starts_hash()
            || usage.name.as_deref() == Some(name)
        {
            found.insert(identity, usage);
        }
    }
    for former in snapshot.former_names() {
        let former = former?;
        if starts(former) {
            let identity = snapshot.current_name(former)?;
            found.extend(snapshot.usage(identity)?.map(|usage| (identity, usage)));
        }
    }
    Ok(found)
}

//! Finding damage in a cache, and dropping what is damaged so that a run sees that it is missing.

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{self as cache, Policy, Revision, Snapshot, Writer};
use vkwarm_platform::file::FileVersion;
use vkwarm_recipe::Hash;

use crate::{
    backup, cache::Cache, context::Context, error::Result, free_space, ledger::Ledger,
    notice::Notice,
};

/// The checksums of a cache up to this size take too little time to be worth skipping.
const SMALL: u64 = 128 << 20;

/// What the ledger knows of a cache's health.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Health {
    /// How the last complete `precompile` left it.
    Left(FileVersion, Revision),
    /// A run has met damage.
    Suspect,
}

/// Repairs `cache`, with the help of its program's seed, and gives what the damage has cost.
pub fn repair(cache: &Cache) -> Result<cache::Report> {
    let mut writer = Writer::open(&cache.path)?;
    let found = writer.repair()?;
    backup::restore(cache, &mut writer)?;
    // Only a new file is rid of the damaged bytes, which would be found again each time.
    free_space::for_a_copy(&cache.path, writer.snapshot()?.sizes()?.file)?;
    writer.compact(&Policy::default())?;
    Ok(found)
}

/// Checks every checksum of `cache` if that is quick or there is cause to, and repairs it.
pub fn before_a_run(cache: &Cache, ledger: &Ledger, context: &Context) {
    let (Ok(version), Ok(snapshot)) = (FileVersion::of(&cache.path), Snapshot::open(&cache.path))
    else {
        return;
    };
    if !is_worth_checking(ledger.recall(&key(cache)), version, snapshot.revision()) {
        return;
    }
    let owned = cache.clone();
    let check =
        move || -> Result<_> { (!snapshot.is_intact()?).then(|| repair(&owned)).transpose() };
    match context.control.unless_stopped(check) {
        None => {}
        Some(Err(error)) => context.notify(Notice::NotRepaired(cache.clone(), error)),
        Some(Ok(found)) => {
            ledger.remember(&key(cache), &None::<Health>);
            if let Some(found) = found {
                let (results, recordings) =
                    (found.lost_results.len() as u64, found.lost_pipelines.len() as u64);
                context.notify(Notice::Repaired { cache: cache.clone(), results, recordings });
            }
        }
    }
}

fn is_worth_checking(known: Option<Health>, version: FileVersion, revision: Revision) -> bool {
    match known {
        Some(Health::Suspect) => true,
        Some(Health::Left(left, _)) if left == version => false,
        // The file has changed, and no record was added: some other program wrote to it.
        Some(Health::Left(_, left)) if left == revision => true,
        _ => version.size <= SMALL,
    }
}

/// Has the next `precompile` check `cache`, however large it is.
pub fn suspect(cache: &Cache, ledger: &Ledger) {
    ledger.remember(&key(cache), &Health::Suspect);
}

/// Notes how a complete run has left `cache`.
pub fn after_a_run(cache: &Cache, ledger: &Ledger) {
    let revision = Snapshot::open(&cache.path).map(|snapshot| snapshot.revision());
    if let (Ok(version), Ok(revision)) = (FileVersion::of(&cache.path), revision)
        && !matches!(ledger.recall(&key(cache)), Some(Health::Suspect))
    {
        ledger.remember(&key(cache), &Health::Left(version, revision));
    }
}

fn key(cache: &Cache) -> String {
    format!("health/{}", Hash::of(cache.path.as_os_str().as_encoded_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_cache_is_read_whole_only_with_cause() {
        let large = FileVersion { inode: 1, size: SMALL + 1, times: [0; 4] };
        let (touched, small) =
            (FileVersion { times: [1; 4], ..large }, FileVersion { size: 9, ..large });
        let (old, new) = (Revision::default(), Revision { outcomes: 1, ..Revision::default() });
        let left = Some(Health::Left(large, old));
        assert!(!is_worth_checking(left, large, old) && !is_worth_checking(left, touched, new));
        assert!(!is_worth_checking(None, large, old));
        assert!(is_worth_checking(left, touched, old) && is_worth_checking(left, small, new));
        assert!(is_worth_checking(Some(Health::Suspect), large, old));
    }
}

//! Finding damage in a cache, and dropping what is damaged so that a run sees that it is missing.

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{self as cache, Policy, Revision, Snapshot};
use vkwarm_platform::file::FileVersion;
use vkwarm_recipe::Hash;

use crate::{
    backup, cache::Cache, context::Context, error::Result, free_space, ledger::Ledger, lock,
    notice::Notice,
};

/// A cache of up to this many bytes is checked whenever it has changed, because that is quick.
const MAX_ROUTINE_CHECK_SIZE: u64 = 128 << 20;

/// What the ledger knows of a cache's health.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Health {
    /// The file's version and the cache's revision at the end of the last complete run.
    Left(FileVersion, Revision),
    /// A run has read a damaged record, and the cache has not been checked since.
    Suspect,
}

/// Repairs `cache`, restores lost recordings from its backup seed, and returns what was damaged.
pub fn repair(cache: &Cache, context: &Context) -> Result<cache::Report> {
    let mut writer = lock::required_writer(&cache.path, context)?;
    let found = writer.repair()?;
    backup::restore(cache, &mut writer)?;
    // Only compaction removes the damaged bytes, which every later check would find again.
    free_space::check_room_for_copy(&cache.path, writer.snapshot()?.sizes()?.file)?;
    writer.compact(&Policy::default())?;
    Ok(found)
}

/// Verifies every checksum of `cache` if it is small or may be damaged, and repairs any damage.
pub fn check_before_run(cache: &Cache, ledger: &Ledger, context: &Context) {
    let (Ok(version), Ok(snapshot)) = (FileVersion::of(&cache.path), Snapshot::open(&cache.path))
    else {
        return;
    };
    if !is_worth_checking(ledger.recall(&ledger_key(cache)), version, snapshot.revision()) {
        return;
    }
    let owned = (cache.clone(), context.clone());
    let check = move || -> Result<_> {
        (!snapshot.is_intact()?).then(|| repair(&owned.0, &owned.1)).transpose()
    };
    match context.control.unless_stopped(check) {
        None => {}
        Some(Err(error)) => context.notify(Notice::NotRepaired(cache.clone(), error)),
        Some(Ok(found)) => {
            ledger.remember(&ledger_key(cache), &None::<Health>);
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
        _ => version.size <= MAX_ROUTINE_CHECK_SIZE,
    }
}

/// Has the next `precompile` check `cache`, however large it is.
pub fn request_check(cache: &Cache, ledger: &Ledger) {
    ledger.remember(&ledger_key(cache), &Health::Suspect);
}

/// Stores the version and revision of `cache` after a complete run, so that the next run can tell
/// whether another program has changed the file.
pub fn record_health(cache: &Cache, ledger: &Ledger) {
    let revision = Snapshot::open(&cache.path).map(|snapshot| snapshot.revision());
    if let (Ok(version), Ok(revision)) = (FileVersion::of(&cache.path), revision)
        && !matches!(ledger.recall(&ledger_key(cache)), Some(Health::Suspect))
    {
        ledger.remember(&ledger_key(cache), &Health::Left(version, revision));
    }
}

fn ledger_key(cache: &Cache) -> String {
    format!("health/{}", Hash::of(cache.path.as_os_str().as_encoded_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_cache_is_read_whole_only_with_cause() {
        let large = FileVersion { inode: 1, size: MAX_ROUTINE_CHECK_SIZE + 1, times: [0; 4] };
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

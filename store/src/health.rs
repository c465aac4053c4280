//! What the ledger knows of a cache's health, and when that calls for reading the whole cache.

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Revision, Snapshot};
use vkwarm_platform::file::FileVersion;

use crate::{cache::Cache, ledger::Ledger};

/// A cache of up to this many bytes is checked whenever it has changed, because that is quick.
pub(crate) const MAX_ROUTINE_CHECK_SIZE: u64 = 128 << 20;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Health {
    /// The file's version and the cache's revision at the end of the last complete run or launch.
    Left(FileVersion, Revision),
    /// A damaged record was read, and the cache has not been checked since.
    Suspect,
}

/// Has the next command that writes to `cache` check it, however large it is.
pub fn request_check(cache: &Cache, ledger: &Ledger) {
    ledger.remember(&cache.key("health"), &Health::Suspect);
}

/// Stores the version and revision of `cache` after a complete run, so that the next run can tell
/// whether another program has changed the file.
pub fn record(cache: &Cache, ledger: &Ledger) {
    let revision = Snapshot::open(&cache.path).map(|snapshot| snapshot.revision());
    if let (Ok(version), Ok(revision)) = (FileVersion::of(&cache.path), revision)
        && !matches!(recall(cache, ledger), Some(Health::Suspect))
    {
        ledger.remember(&cache.key("health"), &Health::Left(version, revision));
    }
}

/// The version of the cache's file, if there is a sign of damage: a damaged record was read, or the
/// file has changed without growing, which no commit does.
pub fn suspect_version(cache: &Cache, ledger: &Ledger) -> Option<FileVersion> {
    FileVersion::of(&cache.path).ok().filter(|now| match recall(cache, ledger) {
        Some(Health::Suspect) => true,
        Some(Health::Left(left, _)) => {
            left != *now && left.inode == now.inode && left.size >= now.size
        }
        None => false,
    })
}

/// Whether every checksum of the cache should be verified before it is written to.
pub(crate) fn is_check_due(cache: &Cache, snapshot: &Snapshot, ledger: &Ledger) -> bool {
    FileVersion::of(&cache.path)
        .is_ok_and(|version| is_worth_checking(recall(cache, ledger), version, snapshot.revision()))
}

/// Drops what is known of a cache that has just been checked.
pub(crate) fn clear(cache: &Cache, ledger: &Ledger) {
    ledger.remember(&cache.key("health"), &None::<Health>);
}

fn recall(cache: &Cache, ledger: &Ledger) -> Option<Health> {
    ledger.recall(&cache.key("health"))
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

//! Telling the user of damage in parts. The cache counts it, whichever process merges them, and
//! remembers how much of it a user has been told of.

use vkwarm_cache_format::{Result, Snapshot, Writer};

use crate::{cache::Cache, context::Context, notes, notice::Notice};

/// The key of the note that holds how many of the lost records have been reported.
const REPORTED_NOTE: &str = "damaged-parts/reported";

/// Warns of the records that were lost in parts since the last warning, and returns their number.
/// Only a command whose messages a user sees may call it.
pub fn report(cache: &Cache, context: &Context) -> u64 {
    let read = || -> Result<_> {
        let snapshot = Snapshot::open_without_salvage(&cache.path)?;
        Ok((snapshot.part_damage()?.records, notes::read(&snapshot, REPORTED_NOTE)?.unwrap_or(0)))
    };
    let (all, reported): (u64, u64) = read().unwrap_or_default();
    // The count starts again if its own record is damaged.
    let records = all.checked_sub(reported).unwrap_or(all);
    if records > 0 {
        context.notify(Notice::PartsDamaged { cache: cache.clone(), records });
    }
    // If the note cannot be written now, the next command warns again.
    if all != reported
        && let Ok(Some(mut writer)) = Writer::try_open(&cache.path)
    {
        let _ = writer.put(&notes::record(REPORTED_NOTE, &all)).and_then(|_| writer.commit());
    }
    records
}

//! Opening a cache's file for writing: creating it, or recovering it after a crash or damage.

use std::path::Path;

use super::key_value_store::KeyValueStore;
use crate::{
    Result,
    error::intact,
    file::{
        CacheLocation, Log, Scanner,
        header::{self, Header, SLOT_OFFSETS, START, Slot},
    },
    manifest::{Manifest, Revision},
};

pub fn open_or_create(location: &dyn CacheLocation, path: &Path) -> Result<KeyValueStore> {
    location.discard();
    let Some(storage) = location.open()? else { return create(location, path) };
    let mut log = Log::new(storage, path);
    match header::read(&log)? {
        Header::Empty => create(location, path),
        Header::Committed { latest, intact: [first_is_intact, _] } => {
            log.marker = latest.marker;
            // The lost slot may have named a later commit, whose records were synced before it.
            if !first_is_intact && log.size()? > latest.manifest.end() {
                return recover(log, Some(latest));
            }
            resume(log, latest)
        }
        Header::Lost(marker) => {
            log.marker = marker.unwrap_or(log.marker);
            recover(log, None)
        }
    }
}

fn create(location: &dyn CacheLocation, path: &Path) -> Result<KeyValueStore> {
    let manifest = Manifest { revision: Revision::random(), ..Manifest::default() };
    let mut store = KeyValueStore::new(Log::new(location.stage()?, path), None, manifest, START);
    store.commit()?;
    location.publish()?;
    Ok(store)
}

/// Drops what an unfinished commit left, and goes on from `latest`.
fn resume(log: Log, latest: Slot) -> Result<KeyValueStore> {
    let end = latest.manifest.end();
    if log.size()? > end {
        log.truncate(end)?;
    }
    let Some(manifest) = intact(Manifest::read(&log, &latest))? else {
        return recover(log, Some(latest));
    };
    update_slots(&log, &latest)?;
    Ok(KeyValueStore::new(log, Some(latest), manifest, end))
}

/// Writes `latest` to each header slot that is out of date or damaged, and leaves a current one
/// untouched.
fn update_slots(log: &Log, latest: &Slot) -> Result<()> {
    let wanted = latest.encode();
    for offset in SLOT_OFFSETS {
        let mut found = vec![0; wanted.len()];
        log.read_at(&mut found, offset)?;
        if found != wanted {
            log.sync()?;
            log.write_at(&wanted, offset)?;
        }
    }
    Ok(())
}

/// Keeps every intact record, and indexes them again.
fn recover(log: Log, latest: Option<Slot>) -> Result<KeyValueStore> {
    let mut scanner = Scanner::new(&log, START..log.size()?);
    let mut end = START;
    while let Some((entry, _)) = scanner.next()? {
        end = entry.end();
    }
    // The file is cut after its last intact record, because the head of a cut-off record would
    // claim the records that are added after it as its value.
    log.truncate(end)?;
    let mut store = KeyValueStore::new(log, latest, Manifest::default(), end);
    store.rebuild()?;
    Ok(store)
}

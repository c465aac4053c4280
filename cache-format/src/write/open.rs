//! Getting a cache ready to be written: creating it, or clearing up after a crash or damage.

use std::path::Path;

use super::store::Store;
use crate::{
    Result,
    error::intact,
    file::{
        Log, Manifest, Revision, Scanner, Volume,
        header::{self, Header, SLOTS, START, Slot},
    },
};

pub fn open(volume: &dyn Volume, path: &Path) -> Result<Store> {
    volume.discard();
    let Some(storage) = volume.open()? else { return create(volume, path) };
    let mut log = Log::new(storage, path);
    match header::read(&log)? {
        Header::Empty => create(volume, path),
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

fn create(volume: &dyn Volume, path: &Path) -> Result<Store> {
    let manifest = Manifest { revision: Revision::random(), ..Manifest::default() };
    let mut store = Store::new(Log::new(volume.stage()?, path), None, manifest, START);
    store.commit()?;
    volume.publish()?;
    Ok(store)
}

/// Drops what an unfinished commit left, and goes on from `latest`.
fn resume(log: Log, latest: Slot) -> Result<Store> {
    let end = latest.manifest.end();
    if log.size()? > end {
        log.truncate(end)?;
    }
    let Some(manifest) = intact(Manifest::read(&log, &latest))? else {
        return recover(log, Some(latest));
    };
    mirror(&log, &latest)?;
    Ok(Store::new(log, Some(latest), manifest, end))
}

/// Brings the slot that is behind or damaged up to `latest`, without touching the other.
fn mirror(log: &Log, latest: &Slot) -> Result<()> {
    let wanted = latest.encode();
    for offset in SLOTS {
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
fn recover(log: Log, latest: Option<Slot>) -> Result<Store> {
    let mut scanner = Scanner::new(&log, START..log.size()?);
    let mut end = START;
    while let Some((entry, _)) = scanner.next()? {
        end = entry.end();
    }
    // A cut-off record's head would claim the records that are added after it.
    log.truncate(end)?;
    let mut store = Store::new(log, latest, Manifest::default(), end);
    store.rebuild()?;
    Ok(store)
}

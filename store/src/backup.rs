//! The seed that is kept beside a cache, as a second copy of its recordings.
//!
//! A new backup is written from the cache and the old backup together, so it cannot hold less. Only
//! [`replace_after_forgetting`] leaves anything out.

use std::{fs, path::Path, time::Duration};

use vkwarm_cache_format::{
    Record, Snapshot, Writer,
    seed::{self, Contents, Seed, SeedError},
};
use vkwarm_platform::{
    file::{self, FileVersion},
    temporary::TemporaryFolder,
};

use crate::{
    cache::Cache,
    context::Context,
    error::{Error, Result},
    export::program,
    health,
    ledger::Ledger,
    leftovers, lock, notes,
    notice::Notice,
};

/// The most bytes of recordings that are backed up while a user waits. A larger backup is left to
/// a warm-up or to the daemon.
pub const MAX_QUICK_BYTES: u64 = 8 << 20;

/// The key of the note that holds the cache's count of repairs when it was last known to have all
/// that the backup has.
const REPAIRS_NOTE: &str = "seed/repairs";
/// How long a finished backup waits for the cache's lock, before it is left to the next update.
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);
const CONTENTS: Contents = Contents { code: true, derived: false };

/// Writes the backup again if it or the cache's recordings have changed, and those take at most
/// `limit` bytes. Whatever the old backup has and the cache lacks is kept, and restored.
pub fn update(cache: &Cache, limit: u64, ledger: &Ledger, context: &Context) -> Result<()> {
    update_with(cache, limit, None, ledger, context)
}

/// As [`update`], at the end of a launch that has the cache's `writer`. It waits for no lock.
pub fn update_after_launch(
    cache: &Cache,
    writer: &mut Writer,
    ledger: &Ledger,
    context: &Context,
) -> Result<()> {
    update_with(cache, MAX_QUICK_BYTES, Some(writer), ledger, context)
}

fn update_with(
    cache: &Cache,
    limit: u64,
    held: Option<&mut Writer>,
    ledger: &Ledger,
    context: &Context,
) -> Result<()> {
    let path = cache.backup_path();
    // The backup's version is read first, so that a `forget` after this snapshot changes it.
    let (version, snapshot) = (FileVersion::of(&path).ok(), Snapshot::open(&cache.path)?);
    let (sizes, revision, key) = (snapshot.sizes()?, snapshot.revision(), cache.key("backup"));
    let is_current =
        version.is_some_and(|it| ledger.recall(&key) == Some((it, revision.recordings)));
    if is_current || sizes.pipelines == 0 || sizes.recordings > limit {
        return Ok(());
    }
    let old = open(cache)?;
    let folder = path.with_file_name("");
    let drafts = TemporaryFolder::new_in(&folder).map_err(Error::file("write in", &folder))?;
    let (draft, program) = (drafts.path().join("seed"), program::of_cache(cache, &snapshot, None)?);
    let (exported, carried_over) =
        seed::export_with(&snapshot, &program, CONTENTS, old.as_ref(), &draft)?;
    if exported.damaged > 0 {
        health::request_check(cache, ledger);
    }

    // A backup is replaced only under the cache's lock, and only if it is still the one that was
    // read. Otherwise another process has written a later one, or has forgotten recordings.
    let is_unchanged = || cache.path.exists() && FileVersion::of(&path).ok() == version;
    let mut own = None;
    if held.is_none() && is_unchanged() {
        own = lock::writer_within(&cache.path, LOCK_TIMEOUT, context)?;
    }
    let Some(writer) = held.or(own.as_mut()).filter(|_| is_unchanged()) else { return Ok(()) };
    if version.is_some() && old.is_none() {
        set_aside(cache, &path, context);
    }
    let published = file::replace(&draft, &path).and_then(|()| file::sync_folder(&folder));
    let version = published.and_then(|()| FileVersion::of(&path));
    let version = version.map_err(Error::file("replace", &path))?;
    if carried_over > 0 {
        restore_and_notify(cache, writer, context)?;
    } else {
        writer.put(&notes::record(REPAIRS_NOTE, &revision.repairs))?;
        writer.commit()?;
    }
    ledger.remember(&key, &(version, revision.recordings));
    Ok(())
}

/// Replaces the backup with what the cache holds, now that `writer` has dropped recordings at the
/// user's request. Before dropping them, [mend](crate::repair::mend) the cache.
pub fn replace_after_forgetting(cache: &Cache, writer: &mut Writer) -> Result<()> {
    let (snapshot, path) = (writer.snapshot()?, cache.backup_path());
    if !cache.is_in_home && !path.exists() {
        return Ok(());
    }
    let program = program::of_cache(cache, &snapshot, None)?;
    let export = || seed::export(&snapshot, &program, CONTENTS, &path);
    // The old backup must go in any case, or it would bring the forgotten recordings back. On a
    // full disk, that also makes room for the new one.
    export().or_else(|error| fs::remove_file(&path).map_err(|_| error).and_then(|()| export()))?;
    writer.put(&notes::record(REPAIRS_NOTE, &writer.revision().repairs))?;
    Ok(writer.commit()?)
}

/// Whether the cache has a backup, and may have lost records since the two were last compared.
pub(crate) fn is_restore_due(cache: &Cache, snapshot: &Snapshot) -> bool {
    cache.backup_path().exists()
        && notes::read(snapshot, REPAIRS_NOTE).ok() != Some(Some(snapshot.revision().repairs))
}

/// Adds to `cache` every record that its backup has and it lacks. Returns the number of pipelines,
/// shaders and other objects that it lacked.
pub(crate) fn restore(cache: &Cache, writer: &mut Writer) -> Result<u64> {
    writer.commit()?;
    let snapshot = writer.snapshot()?;
    let (is_due, mut lost) = (is_restore_due(cache, &snapshot), 0);
    if let Some(seed) = open(cache)? {
        lost = count_lost(&seed, &snapshot)?;
        if lost > 0 || is_due {
            for record in records(&seed) {
                writer.put_unless_refused(&record?)?;
            }
            for names in seed.former_names() {
                let (former, current) = names?;
                writer.put_former_name(former, current)?;
            }
        }
    }
    if lost > 0 || is_due {
        writer.put(&notes::record(REPAIRS_NOTE, &writer.revision().repairs))?;
        writer.commit()?;
    }
    Ok(lost)
}

/// As [`restore`], and tells the user if anything was lost.
pub(crate) fn restore_and_notify(
    cache: &Cache,
    writer: &mut Writer,
    context: &Context,
) -> Result<()> {
    let restored = restore(cache, writer)?;
    if restored > 0 {
        context.notify(Notice::Restored { cache: cache.clone(), restored });
    }
    Ok(())
}

/// The backup, under the present capture rules. `None` if there is none, or its bytes are of no use
/// to this release. One that cannot be read at the moment is an error, so that it is not replaced.
fn open(cache: &Cache) -> Result<Option<Seed>> {
    let path = cache.backup_path();
    let mut seed = match path.exists().then(|| Seed::open(&path)) {
        Some(Ok(seed)) => seed,
        Some(Err(error @ SeedError::File(_))) => return Err(error.into()),
        _ => return Ok(None),
    };
    match seed.recapture() {
        Err(error @ SeedError::File(_)) => Err(error.into()),
        _ => Ok(Some(seed)),
    }
}

/// A seed's records. One with an item that does not parse still gives those before it.
fn records(seed: &Seed) -> impl Iterator<Item = Result<Record, SeedError>> {
    seed.records().filter(|record| matches!(record, Ok(_) | Err(SeedError::File(_))))
}

/// How many of the seed's objects the cache lacks, or lacks the usage of.
fn count_lost(seed: &Seed, snapshot: &Snapshot) -> Result<u64> {
    let (mut lost, mut is_object_lost) = (0, false);
    for record in records(seed) {
        match record? {
            Record::Object(object) => {
                is_object_lost = !matches!(snapshot.object(object.hash()), Ok(Some(_)));
                lost += u64::from(is_object_lost);
            }
            Record::Usage { identity, .. } if !is_object_lost => {
                lost += u64::from(!matches!(snapshot.usage(identity), Ok(Some(_))));
            }
            _ => {}
        }
    }
    Ok(lost)
}

fn set_aside(cache: &Cache, backup: &Path, context: &Context) {
    let aside = leftovers::set_aside_path(cache, "backup");
    if fs::rename(backup, &aside).is_ok() {
        leftovers::keep_from_now(&aside);
    }
    context.notify(Notice::BackupReplaced(cache.clone()));
}

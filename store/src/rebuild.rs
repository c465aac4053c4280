//! Starting an app's cache again from its backup, when nothing in its file can be used.

use std::{fs, io, path::Path};

use vkwarm_cache_format::{self as cache, Folder, Snapshot, Writer};
use vkwarm_protocol::home::CACHE_NAME;

use crate::{
    backup, cache::Cache, context::Context, error::Result, ledger::Ledger, leftovers,
    notice::Notice, time,
};

/// The ledger key of the time at which a cache was last rebuilt.
const REBUILT_KEY: &str = "rebuilt";

/// Rebuilds an app's own cache if its file is no cache any more, which is then set aside, or if it
/// is empty or missing beside a backup. Any other file is left as it is. A failure is a warning.
///
/// If the work is stopped, the next command that writes restores the rest.
pub fn if_unusable(cache: &Cache, context: &Context) {
    if is_an_apps_own(cache, context)
        && let Err(error) = rebuild(cache, context)
    {
        context.notify(Notice::NotRepaired(cache.clone(), error));
    }
}

/// When `cache` was last rebuilt, and so lost its results and its history, in Unix seconds.
pub fn last_time(cache: &Cache, ledger: &Ledger) -> Option<u64> {
    ledger.recall(&cache.key(REBUILT_KEY))
}

/// [`Cache::checked`], after [`if_unusable`].
pub fn checked(cache: Cache, context: &Context) -> Result<Cache> {
    if_unusable(&cache, context);
    cache.checked()
}

/// Whether the file is the one that vkwarm makes for an app. The target of a link is not, because
/// the user chose it.
fn is_an_apps_own(cache: &Cache, context: &Context) -> bool {
    let folder = cache.path.parent().filter(|folder| folder.file_name().is_some());
    let apps = folder.and_then(Path::parent);
    context.home.as_ref().is_some_and(|home| apps == Some(&home.apps()))
        && cache.path.ends_with(CACHE_NAME)
        && !cache.path.is_symlink()
}

fn rebuild(cache: &Cache, context: &Context) -> Result<()> {
    let aside = leftovers::set_aside_path(cache, "cache");
    match Snapshot::open_without_salvage(&cache.path) {
        Err(cache::Error::Foreign { .. }) if cache.path.is_file() => {
            if !Folder::of(&cache.path).set_aside_if_foreign(&aside)? {
                return Ok(());
            }
            leftovers::keep_from_now(&aside);
            context.notify(Notice::CacheSetAside { cache: cache.clone(), path: aside.clone() });
        }
        Err(cache::Error::Missing { .. }) | Ok(_)
            if cache.size() == 0 && cache.backup_path().exists() => {}
        _ => return Ok(()),
    }
    let writer = match Writer::try_open(&cache.path) {
        // On a full disk, the unusable file's room is needed for the new one.
        Err(cache::Error::Io { cause, .. })
            if cause.kind() == io::ErrorKind::StorageFull && fs::remove_file(&aside).is_ok() =>
        {
            Writer::try_open(&cache.path)
        }
        other => other,
    };
    let Some(mut writer) = writer? else { return Ok(()) };
    Ledger::open(context).remember(&cache.key(REBUILT_KEY), &time::unix_now());
    let (owned, shared) = (cache.clone(), context.clone());
    let restore = move || backup::restore_and_notify(&owned, &mut writer, &shared);
    context.control.unless_stopped(restore).unwrap_or(Ok(()))
}

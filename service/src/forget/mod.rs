//! Dropping an app or its old recordings. No other command drops a recording.

pub mod cutoff;

use std::{collections::BTreeSet, fs, io, path::Path};

use cutoff::Cutoff;
use serde::Serialize;
use vkwarm_cache_format::{self as cache, Folder, Lock, Part, Snapshot};
use vkwarm_coordinator::ScratchFolder;
use vkwarm_programs::app_name::{claims, known_programs};
use vkwarm_store::{
    Cache, CacheSelection, Context, backup, free_space, full_disk, import, ledger::Ledger,
    leftovers, lock, unreadable,
};

use crate::error::{Error, Result};

/// What to forget. Without a cutoff, it is the whole cache.
pub struct Request {
    pub cutoff: Cutoff,
    pub all_apps: bool,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct Report {
    pub dry_run: bool,
    pub forgotten: u64,
    pub caches: Vec<CacheReport>,
}

#[derive(Serialize)]
pub struct CacheReport {
    #[serde(flatten)]
    pub cache: Cache,
    /// Whether the whole cache goes.
    pub removed: bool,
    pub forgotten: u64,
    pub kept: u64,
    pub bytes_before: u64,
    pub bytes_after: u64,
}

/// Drops the old recordings of the selected caches, or without a cutoff deletes the caches.
pub fn forget(request: &Request, selection: CacheSelection, context: &Context) -> Result<Report> {
    // Only a flag can name what to forget: `VKWARM_APP` may have been set long ago, for another
    // purpose.
    let refusal = match (selection.flagged()?, request.all_apps) {
        (None, false) => Some("say what to forget with --app NAME or --cache FILE"),
        (_, true) if selection.named()?.is_some() => Some("--all-apps cannot go with a named app"),
        _ => None,
    };
    refusal.map_or(Ok(()), |refusal| Err(Error::Usage(refusal.into())))?;
    let caches = match request.cutoff.is_given() {
        true => {
            let mut caches = selection.some_existing()?;
            if !request.dry_run {
                caches = unreadable::skip_unwritable(caches, context)?;
            }
            let forget = |cache| drop_old_recordings(cache, request, context);
            caches.into_iter().map(forget).collect::<Result<_>>()?
        }
        false => vec![remove(cache_to_remove(selection)?, request.dry_run, context)?],
    };
    let forgotten = caches.iter().map(|cache| cache.forgotten).sum();
    Ok(Report { dry_run: request.dry_run, forgotten, caches })
}

fn drop_old_recordings(cache: Cache, request: &Request, context: &Context) -> Result<CacheReport> {
    // The parts are merged first: a launch's may say that a pipeline is still in use.
    let merged_writer = || {
        ScratchFolder::clear_unused(&cache);
        leftovers::remove_all(&cache);
        full_disk::merged_writer(&cache, context)
    };
    let mut writer = (!request.dry_run).then(merged_writer).transpose()?;
    let snapshot = Snapshot::open(&cache.path)?;
    let policy = request.cutoff.policy(&snapshot)?;
    let (sizes, forgotten) = (snapshot.sizes()?, policy.forget.len() as u64);
    let mut bytes_after = sizes.file;
    if forgotten > 0 {
        bytes_after = snapshot.plan_compaction(&policy)?.size_after;
        if let Some(writer) = &mut writer {
            let checkpoints = import::forget_checkpoints(&snapshot)?;
            // An open file keeps its space after it is replaced.
            drop(snapshot);
            // The plan's size is an estimate, and sorting the new index takes room too.
            let has_room = free_space::check_room_for_copy(&cache.path, 2 * bytes_after).is_ok();
            bytes_after = match has_room {
                true => writer.compact(&policy)?.size_after,
                false => full_disk::rewrite(writer, &cache, &policy, context)?.size_after,
            };
            context.or_warn(backup::replace_after_forgetting(&cache, writer));
            checkpoints.iter().try_for_each(|removal| writer.put(removal).map(drop))?;
            writer.commit()?;
        }
    }
    let kept = sizes.pipelines.saturating_sub(forgotten);
    Ok(CacheReport {
        cache,
        removed: false,
        forgotten,
        kept,
        bytes_before: sizes.file,
        bytes_after,
    })
}

/// The cache that a flag names. An app's own need not be readable, nor have been merged from its
/// parts, which a full disk prevents.
fn cache_to_remove(selection: CacheSelection) -> Result<Cache> {
    let is_removable = |cache: &Cache| match Snapshot::open_without_salvage(&cache.path) {
        Err(cache::Error::Newer { .. }) => false,
        Err(cache::Error::Missing { .. }) => cache.has_anything(),
        _ => selection.file.is_none(),
    };
    match selection.flagged()?.filter(is_removable) {
        Some(cache) => Ok(cache),
        None => Ok(selection.only_existing()?),
    }
}

/// Deletes a whole cache. It writes nothing first, so that it works on a full disk.
fn remove(cache: Cache, dry_run: bool, context: &Context) -> Result<CacheReport> {
    let lock = match (!dry_run).then(|| lock::without_opening(&cache.path, context)) {
        // No other process holds a lock whose file there is no room to create.
        Some(Err(error)) if error.is_lack_of_room() => None,
        lock => lock.transpose()?,
    };
    let parts = Folder::of(&cache.path).parts()?;
    let part_bytes = parts.iter().filter_map(|part| part.path().metadata().ok()).map(|it| it.len());
    let bytes_before = cache.size() + part_bytes.sum::<u64>();
    let forgotten = count_pipelines(&cache, &parts);
    if !dry_run {
        if parts.iter().any(Part::is_live) {
            let title = cache.title();
            return Err(Error::Usage(format!(
                "{title} is in use: end its program and its warm-up first"
            )));
        }
        delete(&cache, lock)?;
        Ledger::open(context).forget_runs(&cache.path);
        if let (Some(home), true) = (&context.home, cache.is_in_home) {
            known_programs::forget(home.folders(), &cache.title());
        }
    }
    Ok(CacheReport { cache, removed: true, forgotten, kept: 0, bytes_before, bytes_after: 0 })
}

/// How many pipelines can be read from `cache` and its `parts`.
fn count_pipelines(cache: &Cache, parts: &[Part]) -> u64 {
    let mut unmerged: BTreeSet<_> =
        parts.iter().filter_map(|part| part.used_pipelines().ok()).flatten().collect();
    let Ok(snapshot) = Snapshot::open(&cache.path) else { return unmerged.len() as u64 };
    unmerged.retain(|&identity| !matches!(snapshot.usage(identity), Ok(Some(_))));
    snapshot.sizes().map_or(0, |sizes| sizes.pipelines) + unmerged.len() as u64
}

/// Passes on the error of removing `path`, unless there was nothing to remove.
fn unless_missing(path: &Path, removed: io::Result<()>) -> Result<()> {
    match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(Error::file("remove", path)),
    }
}

/// Deletes a cache with its parts, and gives up its `lock`.
fn delete(cache: &Cache, mut lock: Option<Lock>) -> Result<()> {
    let folder = Folder::of(&cache.path);
    // The backup goes first, because the cache would be rebuilt from one that outlasted it.
    unless_missing(&cache.backup_path(), fs::remove_file(cache.backup_path()))?;
    leftovers::remove_all(cache);
    let file = folder.cache();
    unless_missing(
        file,
        if file.is_dir() { fs::remove_dir(file) } else { vkwarm_platform::file::remove(file) },
    )?;
    let removed = fs::remove_dir_all(folder.path()).or_else(|error| {
        // On some of Windows' file systems the open lock keeps its folder.
        lock.take();
        fs::remove_dir(folder.path()).map_err(|_| error)
    });
    unless_missing(folder.path(), removed)?;
    if cache.path.is_symlink() {
        fs::remove_file(&cache.path).map_err(Error::file("remove", &cache.path))?;
    }
    if let Some(own) = cache.path.parent().filter(|_| cache.is_in_home) {
        let _ = fs::remove_file(own.join(claims::FILE_NAME));
        // The app's folder stays if the user keeps other files in it.
        let _ = fs::remove_dir(own);
    }

    Ok(())
}

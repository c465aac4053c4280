//! Dropping an app or its old recordings. No other command drops a recording.

pub mod cutoff;

use std::fs;

use cutoff::Cutoff;
use serde::Serialize;
use vkwarm_cache_format::{Folder, Snapshot, Writer};
use vkwarm_store::{
    Cache, CacheSelection, Context, backup, free_space, ledger::Ledger, leftovers, repair,
};

use crate::{
    app_name::claims,
    error::{Error, Result},
};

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
    let forget = |cache| match request.cutoff.is_given() {
        true => drop_old_recordings(cache, &request.cutoff, request.dry_run, context),
        false => remove(cache, request.dry_run, context),
    };
    let caches = selection.some_existing()?.into_iter().map(forget).collect::<Result<Vec<_>>>()?;
    let forgotten = caches.iter().map(|cache| cache.forgotten).sum();
    Ok(Report { dry_run: request.dry_run, forgotten, caches })
}

fn drop_old_recordings(
    cache: Cache,
    cutoff: &Cutoff,
    dry_run: bool,
    context: &Context,
) -> Result<CacheReport> {
    let mut writer = (!dry_run).then(|| Writer::open(&cache.path)).transpose()?;
    if let Some(writer) = &mut writer {
        leftovers::remove_all(&cache);
        repair::mend(&cache, writer, context)?;
    }
    // A launch's parts may say that a pipeline is still in use.
    writer.as_mut().map(Writer::merge_all).transpose()?;
    let snapshot = Snapshot::open(&cache.path)?;
    let policy = cutoff.policy(&snapshot)?;
    let (sizes, forgotten) = (snapshot.sizes()?, policy.forget.len() as u64);
    let mut bytes_after = sizes.file;
    if forgotten > 0 {
        bytes_after = snapshot.plan_compaction(&policy)?.size_after;
        if let Some(writer) = &mut writer {
            free_space::check_room_for_copy(&cache.path, bytes_after)?;
            bytes_after = writer.compact(&policy)?.size_after;
            context.or_warn(backup::replace_after_forgetting(&cache, writer));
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

fn remove(cache: Cache, dry_run: bool, context: &Context) -> Result<CacheReport> {
    let mut writer = (!dry_run).then(|| Writer::open(&cache.path)).transpose()?;
    writer.as_mut().map(Writer::merge_all).transpose()?;
    let (forgotten, bytes_before) = (Snapshot::open(&cache.path)?.sizes()?.pipelines, cache.size());
    if !dry_run {
        delete(&cache)?;
        Ledger::open(context).forget_runs(&cache.path);
    }
    Ok(CacheReport { cache, removed: true, forgotten, kept: 0, bytes_before, bytes_after: 0 })
}

/// Deletes a cache whose lock the caller holds, and whose finished parts are merged.
fn delete(cache: &Cache) -> Result<()> {
    let folder = Folder::of(&cache.path);
    if !folder.parts()?.is_empty() {
        let title = cache.title();
        return Err(Error::Usage(format!(
            "{title} is in use: end its program and its warm-up first"
        )));
    }
    // The backup goes first, because the cache would be rebuilt from one that outlasted it.
    let backup = cache.backup_path();
    if backup.exists() {
        fs::remove_file(&backup).map_err(Error::file("remove", &backup))?;
    }
    leftovers::remove_all(cache);
    fs::remove_file(folder.cache()).map_err(Error::file("remove", folder.cache()))?;
    fs::remove_dir_all(folder.path()).map_err(Error::file("remove", folder.path()))?;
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

//! `vkwarm forget`: the only command that drops recordings.

mod cutoff;

use std::fs;

use bytesize::ByteSize;
use cutoff::Cutoff;
use serde::Serialize;
use vkwarm_cache_format::{Folder, Snapshot, Writer};

use crate::{
    cli::Common,
    disk::space,
    error::{Error, Result, Status},
    home::Cache,
    launch::claims,
    ledger::Ledger,
    report::say,
    seeds,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    cutoff: Cutoff,
    /// Apply --not-seen-since to every app
    #[arg(long, requires = "not_seen_since")]
    #[arg(conflicts_with_all = ["before_version", "before_engine_version"])]
    all_apps: bool,
    /// Say what would be dropped, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Report {
    dry_run: bool,
    forgotten: u64,
    caches: Vec<CacheReport>,
}

#[derive(Serialize)]
struct CacheReport {
    #[serde(flatten)]
    cache: Cache,
    /// Whether the whole cache goes.
    removed: bool,
    forgotten: u64,
    kept: u64,
    bytes_before: u64,
    bytes_after: u64,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    // `VKWARM_APP` may have been set long ago, and for something else.
    let refusal = match (common.flagged()?, arguments.all_apps) {
        (None, false) => Some("say what to forget with --app NAME or --cache FILE"),
        (_, true) if common.named()?.is_some() => Some("--all-apps cannot go with a named app"),
        _ => None,
    };
    refusal.map_or(Ok(()), |refusal| Err(Error::Usage(refusal.into())))?;
    let forget = |cache| match arguments.cutoff.is_given() {
        true => thin_out(cache, &arguments.cutoff, arguments.dry_run),
        false => remove(cache, arguments.dry_run),
    };
    let caches = common.some_existing()?.into_iter().map(forget).collect::<Result<Vec<_>>>()?;
    let forgotten = caches.iter().map(|cache| cache.forgotten).sum();
    let report = Report { dry_run: arguments.dry_run, forgotten, caches };
    common.print(&report, |it| it.caches.iter().map(|cache| line(cache, it.dry_run)).collect());
    Ok(Status::Done)
}

fn line(report: &CacheReport, dry_run: bool) -> String {
    let (title, pipelines) = (report.cache.title(), say::count(report.forgotten, "pipeline"));
    let freed = ByteSize(report.bytes_before.saturating_sub(report.bytes_after));
    let rest = if report.removed { "all of it".into() } else { format!("{} kept", report.kept) };
    let verb = if dry_run { "would forget" } else { "forgot" };
    format!("{title}: {verb} {pipelines} ({rest}), freeing {freed}")
}

fn thin_out(cache: Cache, cutoff: &Cutoff, dry_run: bool) -> Result<CacheReport> {
    let mut writer = (!dry_run).then(|| Writer::open(&cache.path)).transpose()?;
    // A launch's parts may say that a pipeline is still in use.
    writer.as_mut().map(Writer::merge_all).transpose()?;
    let snapshot = Snapshot::open(&cache.path)?;
    let policy = cutoff.policy(&snapshot)?;
    let (sizes, forgotten) = (snapshot.sizes()?, policy.forget.len() as u64);
    let mut bytes_after = sizes.file;
    if forgotten > 0 {
        bytes_after = snapshot.plan_compaction(&policy)?.size_after;
        if let Some(writer) = &mut writer {
            space::for_a_copy(&cache.path, bytes_after)?;
            bytes_after = writer.compact(&policy)?.size_after;
            // It holds what was forgotten. The next launch writes it anew.
            let _ = fs::remove_file(seeds::current_path(&cache));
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

fn remove(cache: Cache, dry_run: bool) -> Result<CacheReport> {
    let mut writer = (!dry_run).then(|| Writer::open(&cache.path)).transpose()?;
    writer.as_mut().map(Writer::merge_all).transpose()?;
    let (forgotten, bytes_before) = (Snapshot::open(&cache.path)?.sizes()?.pipelines, cache.size());
    if !dry_run {
        delete(&cache)?;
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
    fs::remove_file(folder.cache()).map_err(Error::file("remove", folder.cache()))?;
    fs::remove_dir_all(folder.path()).map_err(Error::file("remove", folder.path()))?;
    if cache.path.is_symlink() {
        fs::remove_file(&cache.path).map_err(Error::file("remove", &cache.path))?;
    }
    let _ = fs::remove_file(seeds::current_path(cache));
    if let Some(own) = cache.path.parent().filter(|_| cache.is_an_apps()) {
        let _ = fs::remove_file(own.join(claims::FILE_NAME));
        // It stays if the user keeps something else there.
        let _ = fs::remove_dir(own);
    }
    Ledger::open_default().forget_runs(&cache.path);
    Ok(())
}

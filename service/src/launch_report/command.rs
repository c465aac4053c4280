//! Choosing the launch and the format, and writing the file.

use std::path::{Path, PathBuf};

use serde::Serialize;
use vkwarm_cache_format::Snapshot;
use vkwarm_store::{
    Cache, Context,
    history::{Frames, History},
    lock, text,
    timelines::StoredLaunch,
};

use super::{frame_table, launch::Timed, page::Page, trace};
use crate::{
    error::{Error, Result},
    games, output,
};

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Page,
    Trace,
    Table,
}

/// What was written.
#[derive(Serialize)]
pub struct Written {
    #[serde(flatten)]
    pub cache: Cache,
    pub title: String,
    #[serde(serialize_with = "text::lossy_path")]
    pub output: PathBuf,
    pub format: Format,
    /// How many launches the app's history has.
    pub launches: usize,
    pub frames: Option<Frames>,
    /// Why the file has no frames, if it has none.
    pub note: Option<String>,
}

/// Writes the launch that is `back` launches before the last to `path`, whose ending gives the format.
pub fn write(cache: Cache, back: usize, path: &Path, context: &Context) -> Result<Written> {
    let format = format_of(path)?;
    output::check_replaceable_by_report(path)?;
    let mut launches = Vec::new();
    if cache.has_anything() {
        lock::merge_parts_unless_busy(&cache, context);
        launches = History::read(&Snapshot::open(&cache.path)?)?.launches;
    }
    let title =
        cache.app.as_deref().map_or_else(|| cache.title(), |app| games::title_of(app, context));
    if back > 0 && back >= launches.len() {
        let known = text::count(launches.len() as u64, "launch").replace("launchs", "launches");
        return Err(Error::Usage(format!(
            "{title} has {known} in its history, and --launch 0 is the last"
        )));
    }

    let felt = launches.get(back).map(|past| past.felt).unwrap_or_default();
    let stored = felt.timeline.map(|number| StoredLaunch::read(&cache.path, number));
    let has_frames = felt.frames.is_some_and(|frames| frames.count > 0);
    let note = match &stored {
        _ if launches.is_empty() => Some("no launch has been recorded yet".into()),
        Some(Ok(_)) if has_frames => None,
        Some(Err(error)) => {
            Some(format!("this launch's frames and misses cannot be read: {error}"))
        }
        None if has_frames => Some("this launch's frames could not be stored".into()),
        _ => Some(
            "this launch has no frames: it presented none, or an earlier vkwarm recorded it".into(),
        ),
    };
    let launch = stored.and_then(Result::ok).as_ref().map(Timed::of).unwrap_or_default();

    output::Draft::new(path)?.finish(|mut file| match format {
        Format::Table => frame_table::write(&launch, &mut file),
        Format::Trace => trace::write(&title, &launch, &mut file),
        Format::Page => {
            let first = StoredLaunch::read_first(&cache.path)
                .ok()
                .filter(|it| Some(it.number) != felt.timeline);
            let first = first.as_ref().map(Timed::of);
            let (launches, note) = (&launches[..], note.as_deref());
            Page {
                title: &title,
                launches,
                shown: back,
                launch: &launch,
                first: first.as_ref(),
                note,
            }
            .write(&mut file)
        }
    })?;
    Ok(Written {
        cache,
        title,
        output: path.into(),
        format,
        launches: launches.len(),
        frames: felt.frames,
        note,
    })
}

fn format_of(path: &Path) -> Result<Format> {
    match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
        "html" | "htm" => Ok(Format::Page),
        "json" => Ok(Format::Trace),
        "csv" => Ok(Format::Table),
        _ => Err(Error::Usage(format!(
            "{}: end the name in .html for a page, .json for a Chrome trace or .csv for a table of frames",
            path.display()
        ))),
    }
}

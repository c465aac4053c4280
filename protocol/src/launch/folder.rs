//! The launch folder: an empty file `loaded`, one `device-NAME.json` and one `timeline-NAME` for each
//! report, and the list `learned`, to which every process appends the identities that were new to the cache.

use std::{
    collections::{BTreeMap, HashSet},
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use serde::Deserialize;
use vkwarm_recipe::Hash;

use super::{Counts, DeviceReport, REPORT_VERSION, timeline};

/// The most bytes that a report may have.
pub const MAX_REPORT: u64 = 1 << 20;
const LOADED: &str = "loaded";
const LEARNED: &str = "learned";
const DRAFT_PREFIX: &str = "draft-";

/// Why a report could not be read.
#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    /// The file could not be read.
    #[error("cannot read the layer's report {0:?}: {1}")]
    Io(PathBuf, io::Error),
    /// It is no report, or is longer than [`MAX_REPORT`].
    #[error("the layer's report {0:?} is malformed: {1}")]
    Malformed(PathBuf, serde_json::Error),
    /// Another release wrote it.
    #[error("the layer's report {0:?} has version {1}; use the layer that came with this vkwarm")]
    Version(PathBuf, u32),
}

/// Creates the file which shows that the layer was loaded.
pub fn mark_loaded(folder: &Path) -> io::Result<()> {
    File::create(folder.join(LOADED)).map(drop)
}

/// Replaces the report called `name` in one step. Only one writer may use a name.
pub fn write_report(folder: &Path, name: &str, report: &DeviceReport) -> io::Result<()> {
    let draft = folder.join(format!("{DRAFT_PREFIX}{name}"));
    fs::write(&draft, serde_json::to_vec(report)?)?;
    vkwarm_platform::file::replace(&draft, &folder.join(format!("device-{name}.json")))
}

/// Adds pipelines that were new to the cache to the launch's list.
pub fn list_learned(folder: &Path, identities: &[Hash]) -> io::Result<()> {
    let bytes: Vec<_> = identities.iter().flat_map(|identity| identity.0).collect();
    File::options().create(true).append(true).open(folder.join(LEARNED))?.write_all(&bytes)
}

/// What a launch folder holds at one moment.
#[derive(Debug, Default)]
pub struct Launch {
    /// Whether some process loaded the layer, even if it made no device.
    pub loaded: bool,
    /// The reports by name. Names sort in the order in which the reports began.
    pub devices: BTreeMap<String, DeviceReport>,
    /// The reports that could not be read.
    pub unreadable: Vec<ReportError>,
    /// The list of the pipelines that were new to the cache, if there were any.
    pub learned_list: Option<PathBuf>,
    /// The names of the reports whose latest version has been begun, and not written to its end.
    pub drafts: Vec<String>,
    /// The [timelines](super::timeline) by the names of their reports.
    pub timelines: BTreeMap<String, PathBuf>,
}

impl Launch {
    /// Reads `folder`.
    pub fn read(folder: &Path) -> io::Result<Self> {
        let mut launch = Self::default();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let file = entry.file_name().to_string_lossy().into_owned();
            launch.loaded |= file == LOADED;
            if file == LEARNED {
                launch.learned_list = Some(entry.path());
            }
            let timeline = file.strip_prefix(timeline::FILE_PREFIX);
            launch.timelines.extend(timeline.map(|name| (name.into(), entry.path())));
            launch.drafts.extend(file.strip_prefix(DRAFT_PREFIX).map(String::from));
            let name = file.strip_prefix("device-").and_then(|rest| rest.strip_suffix(".json"));
            let Some(name) = name else { continue };
            launch.loaded = true;
            match read_report(&entry.path()) {
                Ok(report) => drop(launch.devices.insert(name.to_owned(), report)),
                Err(error) => launch.unreadable.push(error),
            }
        }
        Ok(launch)
    }

    /// How many distinct pipelines were new to the cache. [`Counts::recorded`] counts one again for
    /// each device that met it before the cache had it.
    pub fn learned(&self) -> u64 {
        HashSet::<Hash>::from_iter(self.learned_identities()).len() as u64
    }

    /// The pipelines that were new to the cache, once for each device that recorded them.
    pub fn learned_identities(&self) -> Vec<Hash> {
        let bytes = self.learned_list.as_ref().and_then(|it| fs::read(it).ok()).unwrap_or_default();
        bytes.as_chunks().0.iter().copied().map(Hash).collect()
    }

    /// The counts of all devices together.
    pub fn counts(&self) -> Counts {
        let mut sum = Counts::default();
        self.devices.values().for_each(|device| sum.add(&device.counts));
        sum
    }
}

fn read_report(path: &Path) -> Result<DeviceReport, ReportError> {
    #[derive(Deserialize)]
    struct Head {
        version: u32,
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_REPORT).read_to_end(&mut bytes))
        .map_err(|error| ReportError::Io(path.into(), error))?;
    let malformed = |error| ReportError::Malformed(path.into(), error);
    match serde_json::from_slice::<Head>(&bytes).map_err(malformed)?.version {
        REPORT_VERSION => serde_json::from_slice(&bytes).map_err(malformed),
        other => Err(ReportError::Version(path.into(), other)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::MissReason;

    const GOLDEN: &str = include_str!("report-v1.json");

    #[test]
    fn a_folder_gives_its_reports_and_names_those_it_cannot_read() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        assert!(!Launch::read(folder).unwrap().loaded);
        mark_loaded(folder).unwrap();
        assert!(Launch::read(folder).unwrap().loaded);

        fs::write(folder.join("device-a.json"), GOLDEN).unwrap();
        let golden = Launch::read(folder).unwrap().devices.remove("a").unwrap();
        write_report(folder, "b", &golden).unwrap();
        fs::write(folder.join("device-cut.json"), &GOLDEN[..40]).unwrap();
        fs::write(folder.join("device-new.json"), r#"{"version":2}"#).unwrap();

        let launch = Launch::read(folder).unwrap();
        assert_eq!(launch.devices["b"], golden);
        assert_eq!(launch.counts().miss_reasons[&MissReason::NotCompiledYet], 2);
        assert_eq!(launch.unreadable.len(), 2);
        assert!(launch.unreadable.iter().any(|error| matches!(error, ReportError::Version(_, 2))));
    }
}

//! The timelines of a cache's first launch and of its latest ones, for `vkwarm report`.
//!
//! They are too large for the cache and describe only this machine, so each launch has a file in the
//! companion folder: [`MAGIC`], and a zstd frame with a checksum that holds a [`StoredLaunch`] as
//! postcard encodes it. Deleting them loses only the charts.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::Folder;
use vkwarm_platform::temporary;

use crate::history::MAX_LAUNCHES;

/// How a file of version 1 begins.
const MAGIC: &[u8; 8] = b"VKWTIME\x01";
/// The name of the file of the first launch that presented a frame. It is never replaced.
const FIRST: &str = "first";
/// The most bytes of all of a launch's timelines together.
pub const MAX_BYTES: u64 = 256 << 20;

/// One launch, as far as a report needs it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredLaunch {
    /// The number by which the history names it. A later launch has a higher one.
    pub number: u64,
    /// When it ended, in Unix seconds.
    pub ended: u64,
    /// The bytes of each device's [timeline](vkwarm_protocol::launch::timeline).
    pub timelines: Vec<Vec<u8>>,
}

impl StoredLaunch {
    /// The launch with this `number`, of the cache at `cache`.
    pub fn read(cache: &Path, number: u64) -> io::Result<Self> {
        Self::decode(File::open(folder(cache).join(format!("{number:020}")))?)
    }

    /// The first launch that presented a frame.
    pub fn read_first(cache: &Path) -> io::Result<Self> {
        Self::decode(File::open(folder(cache).join(FIRST))?)
    }

    /// Stores the launch, and drops those that the history no longer has.
    pub fn write(&self, cache: &Path, has_frames: bool) -> io::Result<()> {
        let (folder, bytes) = (folder(cache), self.encode()?);
        fs::create_dir_all(&folder)?;
        let first = (has_frames && !folder.join(FIRST).exists()).then(|| FIRST.to_owned());
        for name in first.into_iter().chain([format!("{:020}", self.number)]) {
            let draft = temporary::file_in(&folder)?;
            fs::write(&draft, &bytes)?;
            temporary::persist(draft, &folder.join(name))?;
        }
        let mut numbered = numbered(&folder);
        numbered.truncate(numbered.len().saturating_sub(MAX_LAUNCHES));
        numbered.iter().try_for_each(|(_, path)| fs::remove_file(path))
    }

    fn encode(&self) -> io::Result<Vec<u8>> {
        let mut encoder = zstd::Encoder::new(MAGIC.to_vec(), 0)?;
        encoder.include_checksum(true)?;
        encoder.write_all(&postcard::to_stdvec(self).map_err(io::Error::other)?)?;
        encoder.finish()
    }

    fn decode(mut file: impl Read) -> io::Result<Self> {
        let (mut magic, mut bytes) = ([0; MAGIC.len()], Vec::new());
        file.read_exact(&mut magic)?;
        if magic != *MAGIC {
            return Err(io::Error::other("it is damaged, or a later vkwarm wrote it"));
        }
        zstd::Decoder::new(file)?.take(2 * MAX_BYTES).read_to_end(&mut bytes)?;
        postcard::from_bytes(&bytes).map_err(io::Error::other)
    }
}

/// The number for the next launch of the cache at `cache`.
pub fn next_number(cache: &Path) -> u64 {
    // The time keeps a number from being used again after the folder has been deleted.
    let after_last = numbered(&folder(cache)).last().map_or(0, |(last, _)| last.saturating_add(1));
    after_last.max(std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64)
}

fn folder(cache: &Path) -> PathBuf {
    Folder::of(cache).path().join("timelines")
}

/// The numbered files, the oldest first.
fn numbered(folder: &Path) -> Vec<(u64, PathBuf)> {
    let with_number = |path: PathBuf| Some((path.file_name()?.to_str()?.parse().ok()?, path));
    let mut all =
        Vec::from_iter(temporary::entries(folder, |_| true).into_iter().filter_map(with_number));
    all.sort();
    all
}

#[cfg(test)]
mod tests {
    use vkwarm_protocol::launch::{
        MissReason,
        timeline::{Source, Timeline},
    };
    use vkwarm_recipe::{Hash, Kind};

    use super::*;

    const GOLDEN: &[u8] = include_bytes!("../tests/golden/timeline-1");

    #[test]
    fn a_file_of_version_1_opens_whole_and_a_damaged_one_is_refused() {
        let launch = StoredLaunch::decode(GOLDEN).unwrap();
        assert_eq!((launch.number, launch.ended), (7, 1_798_000_000));
        let timeline = Timeline::decode(&launch.timelines[0]);
        let presents = timeline.presents.iter().map(|it| (it.time, it.thread, it.follows_gap));
        assert!(presents.eq([(100, 1, false), (16_100, 1, false), (96_100, 2, true)]));
        let [creation] = timeline.creations[..] else { panic!("{timeline:?}") };
        assert_eq!((creation.start, creation.micros, creation.thread), (17_000, 60_000, 3));
        assert_eq!((creation.kind, creation.identity), (Some(Kind::Compute), Some(Hash([5; 16]))));
        assert_eq!(creation.source, Source::Missed(MissReason::Unkeyed));
        assert_eq!((timeline.origin, &*timeline.names[&Hash([5; 16])]), (9, "fog"));

        for length in 0..GOLDEN.len() {
            assert!(StoredLaunch::decode(&GOLDEN[..length]).is_err(), "{length}");
        }
    }

    #[test]
    fn the_first_launch_with_frames_outlasts_the_latest_twenty() {
        let root = tempfile::tempdir().unwrap();
        let cache = root.path().join("cache");
        for number in 0..30 {
            StoredLaunch { number, ..Default::default() }.write(&cache, number > 0).unwrap();
        }
        assert_eq!(StoredLaunch::read_first(&cache).unwrap().number, 1);
        assert!((0..30).filter(|&it| StoredLaunch::read(&cache, it).is_ok()).eq(10..30));
    }
}

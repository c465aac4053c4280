//! Noticing that a driver's own disk cache has been cleared.
//!
//! On the `driver-cache` back end the results lie in the driver's folders, in files that only the
//! driver understands. An empty marker file in each folder is deleted along with them.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use vkwarm_cache_format::{Outcome, Record, Result, Snapshot};
use vkwarm_platform::file::FileVersion;
use vkwarm_recipe::Hash;
use vkwarm_store::notes;

use crate::workers::environment::{self, Environment};

/// It has no leading dot, so that `rm FOLDER/*` removes it too.
const FILE_NAME: &str = "vkwarm-marker";

/// The marker files of the disk caches that drivers use under `environment`. They need not exist.
pub fn paths(environment: &Environment) -> Vec<PathBuf> {
    environment::disk_cache_folders(environment).iter().map(|it| it.join(FILE_NAME)).collect()
}

/// Creates the markers that are missing, and returns a hash that changes whenever one is created.
pub fn place(environment: &Environment) -> Hash {
    let version = |path: &Path| {
        let _ = fs::create_dir_all(path.parent()?).and_then(|()| File::create_new(path));
        // The last two times are of the last change of metadata, which `chown` also makes.
        FileVersion::of(path).ok().map(|it| (it.inode, it.times[0], it.times[1]))
    };
    Hash::of_value(&Vec::from_iter(paths(environment).iter().map(|path| version(path))))
}

/// The records that bring a cache up to date with the markers. If those have changed since the
/// cache last saw them, every result of `stamp` is withdrawn. The last record notes the markers.
pub(crate) fn updates(
    snapshot: &Snapshot,
    stamp: Hash,
    environment: &Environment,
) -> Result<Vec<Record>> {
    let folders = Vec::from_iter(
        paths(environment).into_iter().map(|path| path.into_os_string().into_encoded_bytes()),
    );
    let key = format!("driver-cache/{}", Hash::of_value(&(stamp, folders)));
    let (seen, present) = (notes::read::<Hash>(snapshot, &key)?, place(environment));
    let mut records = Vec::new();
    if seen.is_some_and(|seen| seen != present) {
        let variants = snapshot.variants()?;
        for entry in snapshot.outcomes() {
            if let (variant, identity, Outcome::Compiled) = entry?
                && variants.get(&variant).is_some_and(|known| known.stamp == stamp)
            {
                records.push(Record::Outcome { variant, identity, outcome: Outcome::Withdrawn });
            }
        }
    }
    records.extend((seen != Some(present)).then(|| notes::record(key, &present)));
    Ok(records)
}

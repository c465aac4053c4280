//! The names that are in use.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use serde::{Deserialize, de::IgnoredAny};
use vkwarm_cache_format::Folder;
use vkwarm_protocol::{
    home::{self, BACKUP_NAME, CACHE_NAME, Home},
    user_file,
};

/// The part of `bundles.toml` that names apps.
#[derive(Deserialize)]
struct BundleSettings {
    apps: BTreeMap<String, IgnoredAny>,
}

/// The apps that have recordings, a URL or a trusted key.
pub fn existing(home: &Home) -> BTreeSet<String> {
    let has_recordings = |folder: &fs::DirEntry| {
        let cache = folder.path().join(CACHE_NAME);
        cache.symlink_metadata().is_ok()
            || cache.with_file_name(BACKUP_NAME).exists()
            || Folder::of(&cache).parts().is_ok_and(|parts| !parts.is_empty())
    };
    let folders = fs::read_dir(home.apps()).into_iter().flatten().flatten().filter(has_recordings);
    let text = user_file::read_text(&home.bundles()).unwrap_or_default();
    let configured = toml::from_str::<BundleSettings>(&text).map(|it| it.apps).unwrap_or_default();
    folders
        .map(|folder| home::app_name(&folder.file_name()))
        .chain(configured.into_keys())
        .collect()
}

//! A device's time with one cache and one generation. An engine can start another.

use std::{path::PathBuf, sync::Arc};

use vkwarm_cache_format::Snapshot;
use vkwarm_protocol::launch::Settings;

use crate::{cache::Cache, seen_set::SeenSet};

pub struct Session {
    pub cache: Option<Cache>,
    pub launch: Option<PathBuf>,
    pub tag: Option<String>,
    /// The objects that the scribe has been told of.
    pub queued_objects: SeenSet,
}

impl Session {
    pub fn new(settings: &Settings) -> Arc<Self> {
        // The program may change its working directory later.
        let absolute = |path: &Option<PathBuf>| std::path::absolute(path.as_ref()?).ok();
        Arc::new(Self {
            cache: absolute(&settings.cache).map(Cache::open),
            launch: absolute(&settings.launch),
            tag: settings.tag.clone(),
            queued_objects: SeenSet::default(),
        })
    }

    pub fn snapshot(&self) -> Option<Arc<Snapshot>> {
        self.cache.as_ref()?.snapshot()
    }

    /// Tries `find`, and again on the latest commit if it fails. A compile is about to take
    /// milliseconds, so a miss is worth a second look at the file.
    pub fn find_or_refresh<T, E>(&self, mut find: impl FnMut() -> Result<T, E>) -> Result<T, E> {
        find().or_else(|_| {
            self.cache.iter().for_each(Cache::try_refresh);
            find()
        })
    }
}

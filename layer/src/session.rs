//! A session: the period in which a device uses one cache, launch folder and tag. An engine can end
//! it and start another.

use std::{path::PathBuf, sync::Arc};

use vkwarm_cache_format::Snapshot;
use vkwarm_protocol::launch::{AttemptCounter, Settings};

use crate::{cache::Cache, seen_set::SeenSet};

pub struct Session {
    pub cache: Option<Cache>,
    /// The folder that the device's report is written to.
    pub launch: Option<PathBuf>,
    /// The count by which `vkwarm run` notices that a report lacks some attempts.
    pub attempts: Option<Arc<AttemptCounter>>,
    /// The caller's part of the generation.
    pub tag: Option<String>,
    /// The objects that have been queued for the recorder thread in this session.
    pub queued_objects: SeenSet,
}

impl Session {
    pub fn new(settings: &Settings, attempts: Option<Arc<AttemptCounter>>) -> Arc<Self> {
        // The program may change its working directory later.
        let absolute = |path: &Option<PathBuf>| std::path::absolute(path.as_ref()?).ok();
        Arc::new(Self {
            cache: absolute(&settings.cache).map(Cache::open),
            launch: absolute(&settings.launch),
            attempts,
            tag: settings.tag.clone(),
            queued_objects: SeenSet::default(),
        })
    }

    /// Notes attempts that are about to be counted for the report.
    pub fn note_attempts(&self, count: u64) {
        self.attempts.iter().for_each(|attempts| attempts.add(count));
    }

    pub fn snapshot(&self) -> Option<Arc<Snapshot>> {
        self.cache.as_ref()?.snapshot()
    }

    /// Calls `find`. If that fails, refreshes the cache and calls it again. A miss leads to a
    /// compile of some milliseconds, so it is worth reading the file once more.
    pub fn find_or_refresh<T, E>(&self, mut find: impl FnMut() -> Result<T, E>) -> Result<T, E> {
        find().or_else(|_| {
            self.cache.iter().for_each(Cache::try_refresh);
            find()
        })
    }
}

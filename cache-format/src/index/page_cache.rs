//! The pages that an index keeps in memory.

use std::{collections::HashMap, sync::RwLock};

use super::{
    Segment,
    page::{PAGE_SIZE, Page},
};
use crate::file::Entry;

/// Holds the upper pages of every tree and the leaves of small ones, so that a lookup reads one
/// leaf of each large segment and nothing else. A lookup never waits: while another thread holds
/// the cache's lock, pages are read from the file.
pub struct PageCache {
    memory: usize,
    pages: RwLock<HashMap<u64, Page>>,
}

impl PageCache {
    pub fn new(memory: usize) -> Self {
        Self { memory, pages: RwLock::default() }
    }

    pub fn with<T>(&self, offset: u64, look: impl FnOnce(&Page) -> T) -> Option<T> {
        self.pages.try_read().ok()?.get(&offset).map(look)
    }

    pub fn offer(&self, segment: &Segment, place: &Entry, page: Page) {
        if place.class == 0 && segment.size() > self.memory as u64 / 2 {
            return;
        }
        if let Ok(mut pages) = self.pages.try_write() {
            if pages.len() >= self.memory / PAGE_SIZE {
                pages.clear();
            }
            pages.insert(place.offset, page);
        }
    }
}

//! Where the recorder thread finds the bytes of an object that the program created earlier.

use std::{collections::VecDeque, sync::Arc};

use vkwarm_cache_format::Snapshot;
use vkwarm_recipe::{Hash, Object, Reference};

use super::spill_buffer::SpillBuffer;
use crate::session::Session;

/// How many caches stay open: the current one and the two before it.
const MAX_OPEN_CACHES: usize = 3;

/// The objects of one device. It outlives sessions, as the program's objects do.
#[derive(Default)]
pub struct ObjectStore {
    buffer: SpillBuffer,
    /// The latest caches, the newest first. The code of a shader that a cache had was never copied,
    /// so that cache stays open after it is deleted or the session has switched to another.
    caches: VecDeque<Arc<Snapshot>>,
}

impl ObjectStore {
    /// Adds the session's current snapshot to the caches that stay open.
    pub fn keep_cache_open(&mut self, session: &Session) {
        let is_new = |it: &Arc<_>| !self.caches.iter().any(|known| Arc::ptr_eq(known, it));
        if let Some(snapshot) = session.snapshot().filter(is_new) {
            self.caches.truncate(MAX_OPEN_CACHES - 1);
            self.caches.push_front(snapshot);
        }
    }

    /// Stores an object for later, and returns whether it could.
    pub fn keep(&mut self, hash: Hash, bytes: &[u8], session: &Session) -> bool {
        // The cache's folder is tried first: it is on a disk, while the temporary folder may be in
        // memory.
        let beside = session.cache.as_ref().and_then(|cache| cache.path().parent());
        beside.is_some() && self.buffer.put(hash, bytes, beside)
            || self.buffer.put(hash, bytes, None)
    }

    pub fn find(&mut self, reference: Reference, session: &Session) -> Option<Object> {
        if let Some(object) = self.buffer.get(reference) {
            return Some(object);
        }
        self.keep_cache_open(session);
        let object = self.caches.iter().find_map(|cache| cache.object(reference.hash).ok()?)?;
        self.keep(reference.hash, &object.bytes, session);
        Some(object)
    }
}

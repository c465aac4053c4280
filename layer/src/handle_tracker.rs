//! What the program's handles and module identifiers stand for.

use std::sync::{Arc, RwLock};

use foldhash::HashMap;
use vkwarm_recipe::{Hash, Kind, Known};

use crate::panics::ignore_poison;

/// At this many module identifiers, all are forgotten. By then they can be found in the cache.
const MAX_IDENTIFIERS: usize = 28_000;

/// The most handles that fit a hash table of 2^19 slots. A later object is not tracked, and a
/// pipeline that uses it passes through.
const MAX_HANDLES: usize = 458_752;

/// What a create-info that refers to an object needs to know of that object.
#[derive(Clone, Copy)]
pub struct TrackedObject {
    pub known: Known,
    pub samplers: Samplers,
}

/// The samplers that an object is or refers to, however indirectly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Samplers {
    None,
    Plain,
    /// At least one of them has a custom border colour.
    CustomBorder,
}

/// A tracked object, or the reason why it cannot be recorded.
pub type Tracked = Result<TrackedObject, Arc<str>>;

struct Entry {
    tracked: Tracked,
    /// How many live objects have this handle. A driver may give equal objects the same one.
    ref_count: u32,
}

#[derive(Default)]
pub struct HandleTracker {
    handles: RwLock<HashMap<(Kind, u64), Entry>>,
    /// Each shader's hash, by the hash of its module identifier.
    identifiers: RwLock<HashMap<Hash, Hash>>,
}

/// The table's key for a handle. Kinds that have the same Vulkan handle type get the same key.
fn key(kind: Kind, handle: u64) -> (Kind, u64) {
    match kind {
        Kind::RenderPass2 => (Kind::RenderPass, handle),
        Kind::Compute | Kind::RayTracing => (Kind::Graphics, handle),
        _ => (kind, handle),
    }
}

impl HandleTracker {
    pub fn insert(&self, kind: Kind, handle: u64, tracked: Tracked) {
        let mut handles = ignore_poison(self.handles.write());
        let ref_count =
            handles.get(&key(kind, handle)).map_or(1, |it| it.ref_count.saturating_add(1));
        if ref_count > 1 || handles.len() < MAX_HANDLES {
            handles.insert(key(kind, handle), Entry { tracked, ref_count });
        }
    }

    /// Forgets a handle. Call it before the driver destroys the object, because the driver can
    /// reuse the handle right after that.
    pub fn remove(&self, kind: Kind, handle: u64) {
        let mut handles = ignore_poison(self.handles.write());
        match handles.get_mut(&key(kind, handle)) {
            Some(entry) if entry.ref_count > 1 => entry.ref_count -= 1,
            Some(_) => drop(handles.remove(&key(kind, handle))),
            None => {}
        }
    }

    pub fn get(&self, kind: Kind, handle: u64) -> Option<Tracked> {
        ignore_poison(self.handles.read())
            .get(&key(kind, handle))
            .map(|entry| entry.tracked.clone())
    }

    /// Notes the shader that a module identifier stands for, and returns whether the identifier is
    /// new.
    pub fn identify(&self, identifier: &[u8], shader: Hash) -> bool {
        let mut identifiers = ignore_poison(self.identifiers.write());
        if identifiers.len() == MAX_IDENTIFIERS {
            identifiers.clear();
        }
        identifiers.insert(Hash::of(identifier), shader).is_none()
    }

    pub fn shader_by_identifier(&self, identifier: &[u8]) -> Option<Hash> {
        ignore_poison(self.identifiers.read()).get(&Hash::of(identifier)).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_table_takes_nothing_until_something_is_destroyed() {
        let (tracker, why, last) = (HandleTracker::default(), Arc::from("why"), MAX_HANDLES as u64);
        let insert = |handle| tracker.insert(Kind::Shader, handle, Err(Arc::clone(&why)));
        (0..=last).for_each(insert);
        assert!(tracker.get(Kind::Shader, last).is_none());
        tracker.remove(Kind::Shader, 0);
        insert(last);
        assert!(tracker.get(Kind::Shader, last).is_some());
    }

    #[test]
    fn a_shared_handle_lives_until_its_last_owner_destroys_it() {
        let tracker = HandleTracker::default();
        for kind in [Kind::RenderPass, Kind::RenderPass2] {
            tracker.insert(kind, 7, Err("why".into()));
        }
        assert!(tracker.get(Kind::Sampler, 7).is_none());
        tracker.remove(Kind::RenderPass, 7);
        assert!(tracker.get(Kind::RenderPass, 7).is_some());
        tracker.remove(Kind::RenderPass, 7);
        assert!(tracker.get(Kind::RenderPass, 7).is_none());
    }
}

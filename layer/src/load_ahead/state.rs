//! What the program's threads and the loading thread share.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard},
};

use foldhash::HashMap;
use vkwarm_cache_format::{Compiled, Snapshot};
use vkwarm_recipe::{
    Hash, Object,
    tree::{Node, Value},
};

use crate::{driver_access::DriverAccess, panics::ignore_poison, session::Session};

/// The most bytes of decoded results that a device keeps. A 32-bit program is short of addresses.
const MAX_BYTES: usize = if usize::BITS == 64 { 8 << 20 } else { 1 << 20 };
/// The bytes that are counted for a result in addition to its data.
const ENTRY_BYTES: usize = 512;
/// The largest recipe that is decoded ahead.
const MAX_RECIPE_BYTES: usize = 4 << 10;
/// The most requests that are remembered from one turn of the loading thread to the next.
const MAX_ASKED: usize = 4096;

/// A result that has been read, checked and decoded.
pub struct Decoded {
    pub compiled: Compiled,
    /// The pipeline's recipe, from which its normalised create-info is built.
    pub recipe: Option<Node>,
    /// The revision of the cache's outcomes from which it was read.
    pub revision: u64,
    /// About how much memory all of it takes.
    bytes: usize,
}

impl Decoded {
    /// The result of a pipeline under `variant`, if it has an intact one.
    pub(super) fn read(cache: &Snapshot, variant: Hash, identity: Hash) -> Option<Self> {
        let (mut compiled, revision) = (Compiled::default(), cache.revision().outcomes);
        cache.result(variant, identity, &mut compiled).ok().filter(|&found| found)?;
        // The hash shows that this is the recipe which the program's call will have.
        let is_wanted = |it: &Object| it.bytes.len() <= MAX_RECIPE_BYTES && it.hash() == identity;
        let object = cache.object(identity).ok().flatten().filter(is_wanted);
        // Each byte of a recipe becomes at most one value.
        let tree_bytes = object.as_ref().map_or(0, |it| it.bytes.len() * size_of::<Value>());
        let bytes = ENTRY_BYTES + compiled.data_size() + tree_bytes;
        Some(Self {
            compiled,
            recipe: object.and_then(|it| Node::decode(&it).ok()),
            revision,
            bytes,
        })
    }
}

/// What the program has asked for.
#[derive(Default)]
pub struct Asked {
    pub identities: Vec<Hash>,
    /// The latest of them that was not decoded.
    pub last_unready: Option<Hash>,
}

#[derive(Default)]
struct State {
    /// `None` once the device is destroyed.
    session: Option<Arc<Session>>,
    decoded: HashMap<Hash, Decoded>,
    bytes: usize,
    asked: Asked,
}

/// One device's results that are ready.
pub struct LoadAhead {
    /// This lock is never held while a file is read or the driver is called.
    state: Mutex<State>,
    /// The loading thread's access to the driver.
    pub access: DriverAccess,
}

impl LoadAhead {
    pub(super) fn new(session: Option<Arc<Session>>) -> Self {
        Self {
            state: Mutex::new(State { session, ..State::default() }),
            access: DriverAccess::default(),
        }
    }

    /// Notes that the program asks for a pipeline, and gives its result if that is decoded. It gives
    /// nothing rather than wait for another thread.
    pub fn take(&self, identity: Hash) -> Option<Decoded> {
        let mut state = self.state.try_lock().ok()?;
        let decoded = state.decoded.remove(&identity);
        match &decoded {
            Some(decoded) => state.bytes -= decoded.bytes,
            None => state.asked.last_unready = Some(identity),
        }
        if state.asked.identities.len() < MAX_ASKED {
            state.asked.identities.push(identity);
        }
        decoded
    }

    /// Goes on with the cache of another session.
    pub fn switch(&self, session: Arc<Session>) {
        let _earlier =
            mem::replace(&mut *self.state(), State { session: Some(session), ..State::default() });
    }

    /// Waits for a call to the driver that is under way, and has the loading thread end.
    pub fn close(&self) {
        self.access.end();
        let _earlier = mem::take(&mut *self.state());
    }

    pub(super) fn session(&self) -> Option<Arc<Session>> {
        self.state().session.clone()
    }

    pub(super) fn take_asked(&self) -> Asked {
        mem::take(&mut self.state().asked)
    }

    pub(super) fn is_full(&self) -> bool {
        self.state().bytes >= MAX_BYTES - MAX_BYTES / 8
    }

    /// Keeps a result, unless it would break the limit. One of over an eighth of that never fits.
    pub(super) fn put(&self, identity: Hash, decoded: Decoded) {
        let mut state = self.state();
        let bytes = decoded.bytes;
        if bytes <= (MAX_BYTES / 8).min(MAX_BYTES - state.bytes)
            && !state.decoded.contains_key(&identity)
        {
            state.bytes += bytes;
            state.decoded.insert(identity, decoded);
        }
    }

    /// Drops every decoded result, and returns their identities.
    pub(super) fn clear(&self) -> Vec<Hash> {
        let mut state = self.state();
        state.bytes = 0;
        let decoded = mem::take(&mut state.decoded);
        drop(state);
        decoded.into_keys().collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        ignore_poison(self.state.lock())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(bytes: usize) -> Decoded {
        Decoded { compiled: Compiled::default(), recipe: None, revision: 0, bytes }
    }

    #[test]
    fn results_stay_within_the_limit_and_taking_them_makes_room() {
        let (ahead, name) = (LoadAhead::new(None), |number: u32| Hash::of_value(&number));
        ahead.put(name(0), decoded(MAX_BYTES / 4));
        assert!(ahead.take(name(0)).is_none());
        (1..100).for_each(|number| ahead.put(name(number), decoded(MAX_BYTES / 11 + 1)));
        assert!(ahead.is_full());
        assert_eq!((1..100).filter_map(|number| ahead.take(name(number))).count(), 10);
        assert!(!ahead.is_full());
        assert_eq!(ahead.take_asked().last_unready, Some(name(99)));
    }
}

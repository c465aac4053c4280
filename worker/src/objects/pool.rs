//! The live Vulkan objects that a worker's threads share, within a limit on their memory.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use vkwarm_driver::support::Facts;
use vkwarm_execute::OwnedHandle;
use vkwarm_recipe::{Hash, Kind};

use super::{error::ObjectError, handle::Handle, recent::RecentMap};
use crate::gpu::Device;

/// About how many bytes the kept objects may take, in the driver and in the worker together.
const MEMORY_LIMIT: usize = 128 << 20;

/// The bytes that are counted for a remembered error, and the least that are counted for an object.
pub const MIN_WEIGHT: usize = 4 << 10;

/// A live object.
pub struct LiveObject<'a> {
    pub handle: Handle<'a>,
    pub kind: Kind,
    /// What the support checks found out about the object. `None` if it was not checked.
    pub facts: Option<Facts>,
    pub warning: Option<Arc<str>>,
    /// About how many bytes the object takes.
    pub weight: usize,
    /// The objects that must outlive this one. The field comes after `handle`, so it is dropped
    /// later.
    pub _uses: Vec<Arc<LiveObject<'a>>>,
}

/// Keeps an object alive, with all the objects that it refers to, even once the pool has dropped it.
pub struct SharedObject<'a>(pub Arc<LiveObject<'a>>);

impl OwnedHandle for SharedObject<'_> {
    fn raw(&self) -> u64 {
        self.0.handle.raw()
    }
}

/// An object, or the reason why it could not be created.
pub type Attempt<'a> = Result<Arc<LiveObject<'a>>, ObjectError>;

/// Threads that want the same object wait on this for the first of them to create it.
type Slot<'a> = Arc<OnceLock<Attempt<'a>>>;

/// The recently used objects of one device, by content hash.
pub struct Pool<'a> {
    pub device: &'a Device,
    recent: Mutex<RecentMap<Slot<'a>>>,
    /// Locked for reading while a library is compiled for a link, and for writing while a library
    /// is loaded. NVIDIA's driver refuses to load a library that another thread is compiling.
    pub libraries: RwLock<()>,
    /// The flags that are added to each pipeline that is compiled and not stored.
    pub pipeline_flags: u64,
}

impl<'a> Pool<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self {
            device,
            recent: Mutex::new(RecentMap::new(MEMORY_LIMIT)),
            libraries: RwLock::default(),
            pipeline_flags: 0,
        }
    }

    /// The object with this `hash`. Of the threads that find it absent, only one calls `create`.
    pub fn get_or_create(&self, hash: Hash, create: impl FnOnce() -> Attempt<'a>) -> Attempt<'a> {
        let slot = self.recent().get_or(hash, Slot::default);
        let mut is_new = false;
        let attempt = slot.get_or_init(|| {
            is_new = true;
            create()
        });
        if is_new {
            self.keep(hash, attempt.clone());
        }
        attempt.clone()
    }

    /// Remembers an object, or an error that would recur. Any other error is forgotten, so that the
    /// next use tries again.
    pub fn keep(&self, hash: Hash, attempt: Attempt<'a>) {
        let weight = match &attempt {
            Ok(made) => made.weight,
            Err(error) if error.is_permanent() => MIN_WEIGHT,
            Err(_) => return drop(self.recent().remove(hash)),
        };
        let evicted = self.recent().put(hash, Arc::new(attempt.into()), weight);
        drop(evicted);
    }

    fn recent(&self) -> MutexGuard<'_, RecentMap<Slot<'a>>> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

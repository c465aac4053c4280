//! The process's instances and devices, and what becomes of them when it forks or exits.
#![allow(unsafe_code)]

use std::{
    cell::Cell,
    collections::BTreeMap,
    sync::{
        Arc, Once, RwLock, RwLockWriteGuard,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use ash::vk;

use super::{commands::Next, hidden::HiddenCommands, instance::Instance, link::dispatch_key};
use crate::{
    device::Device,
    os,
    quick::Slot,
    scribe::{Pool, Request},
    sync::{held, shield},
    thread_exit,
};

/// A device as the hooks see it.
pub struct Hooked {
    pub next: Next,
    pub hidden: HiddenCommands,
    /// `None` where the layer is off, or could not start.
    device: Option<Device>,
    forks: u32,
}

impl Hooked {
    pub fn new(next: Next, hidden: HiddenCommands, device: Option<Device>) -> Self {
        Self { next, hidden, device, forks: FORKS.load(Relaxed) }
    }

    /// A forked child has no scribe, and locks that nobody will release. Its calls only pass.
    pub fn device(&self) -> Option<&Device> {
        self.device.as_ref().filter(|_| self.forks == FORKS.load(Relaxed))
    }
}

/// Everything by its dispatch key.
pub struct Registry {
    pub instances: BTreeMap<usize, Arc<Instance>>,
    pub devices: BTreeMap<usize, Arc<Hooked>>,
}

static REGISTRY: RwLock<Registry> =
    RwLock::new(Registry { instances: BTreeMap::new(), devices: BTreeMap::new() });
/// How many forks lie between this process and the one that loaded the layer.
static FORKS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static HELD_FOR_FORK: Cell<Option<RwLockWriteGuard<'static, Registry>>> = const { Cell::new(None) };
}

pub fn edit<T>(change: impl FnOnce(&mut Registry) -> T) -> T {
    static HANDLERS: Once = Once::new();
    HANDLERS.call_once(|| os::install(&os::Handlers { before_fork, in_parent, in_child, at_exit }));
    thread_exit::postponed(|| change(&mut *held(REGISTRY.write())))
}

/// # Safety
/// `handle` is a live instance or physical device.
pub unsafe fn instance(handle: impl vk::Handle) -> Option<Arc<Instance>> {
    // SAFETY: the caller vouches for the handle.
    let key = unsafe { dispatch_key(handle) };
    thread_exit::postponed(|| held(REGISTRY.read()).instances.get(&key).cloned())
}

/// # Safety
/// `handle` is live.
pub unsafe fn device(handle: vk::Device) -> Option<Arc<Hooked>> {
    // SAFETY: the caller vouches for the handle.
    let key = unsafe { dispatch_key(handle) };
    thread_exit::postponed(|| held(REGISTRY.read()).devices.get(&key).cloned())
}

/// Keeps other threads out of the registry, so that the child's copy is whole and unlocked.
extern "C" fn before_fork() {
    let _ = HELD_FOR_FORK.try_with(|guard| guard.set(Some(held(REGISTRY.write()))));
}

extern "C" fn in_parent() {
    let _ = HELD_FOR_FORK.try_with(Cell::take);
}

extern "C" fn in_child() {
    FORKS.fetch_add(1, Relaxed);
    Pool::reset();
    Slot::abandon_all();
    in_parent();
}

extern "C" fn at_exit() {
    shield(|| {
        let devices: Vec<_> = held(REGISTRY.read()).devices.values().cloned().collect();
        for device in devices.iter().filter_map(|hooked| hooked.device()) {
            device.quick().inspect(|quick| quick.halt());
            device.inbox.ask(Request::Exit);
        }
    });
}

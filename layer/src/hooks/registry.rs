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
use vkwarm_platform::this_process::{self, LifecycleHandlers};

use super::{
    commands::NextFunctions, ffi::dispatch_key, hidden_commands::HiddenCommands,
    instance_state::Instance,
};
use crate::{
    capture::Capturer,
    device::Device,
    panics::{catch_panic, ignore_poison},
    quick_first::BindSlot,
    recorder::{QueueBudget, Request},
    thread_exit,
};

/// What the hooks keep for every device, whether or not the layer is on for it.
pub struct HookedDevice {
    pub next: NextFunctions,
    pub hidden: HiddenCommands,
    /// The state for recording and serving, or `None` if the layer is off or could not start.
    device: Option<Device>,
    /// The value of [`FORKS`] when the device was created.
    forks: u32,
}

impl HookedDevice {
    pub fn new(next: NextFunctions, hidden: HiddenCommands, device: Option<Device>) -> Self {
        Self { next, hidden, device, forks: FORKS.load(Relaxed) }
    }

    /// The state for recording and serving. A forked child gets `None`, so that its calls pass
    /// through: it has no recorder thread, and has locks that nobody will release.
    pub fn device(&self) -> Option<&Device> {
        self.device.as_ref().filter(|_| self.forks == FORKS.load(Relaxed))
    }

    /// Runs `work` to record a call that the next layer has answered, unless the layer is off for
    /// this device. A panic in it is caught.
    pub fn capture(&self, work: impl FnOnce(&Capturer)) {
        if let Some(device) = self.device() {
            catch_panic(|| work(&Capturer::new(device)));
        }
    }
}

/// The live instances and devices, by dispatch key.
pub struct Registry {
    pub instances: BTreeMap<usize, Arc<Instance>>,
    pub devices: BTreeMap<usize, Arc<HookedDevice>>,
}

static REGISTRY: RwLock<Registry> =
    RwLock::new(Registry { instances: BTreeMap::new(), devices: BTreeMap::new() });
/// How many forks lie between this process and the one that loaded the layer.
static FORKS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static HELD_FOR_FORK: Cell<Option<RwLockWriteGuard<'static, Registry>>> = const { Cell::new(None) };
}

/// Changes the registry. The first call installs the handlers for fork and exit.
pub fn edit<T>(change: impl FnOnce(&mut Registry) -> T) -> T {
    static HANDLERS: Once = Once::new();
    HANDLERS.call_once(|| {
        this_process::install_handlers(&LifecycleHandlers {
            before_fork,
            in_parent,
            in_child,
            at_exit,
        })
    });
    thread_exit::postponed_during(|| {
        let mut registry = ignore_poison(REGISTRY.write());
        change(&mut registry)
    })
}

/// # Safety
/// `handle` is a live instance or physical device.
pub unsafe fn instance(handle: impl vk::Handle) -> Option<Arc<Instance>> {
    // SAFETY: the caller vouches for the handle.
    let key = unsafe { dispatch_key(handle) };
    thread_exit::postponed_during(|| ignore_poison(REGISTRY.read()).instances.get(&key).cloned())
}

/// # Safety
/// `handle` is live.
pub unsafe fn device(handle: vk::Device) -> Option<Arc<HookedDevice>> {
    // SAFETY: the caller vouches for the handle.
    let key = unsafe { dispatch_key(handle) };
    thread_exit::postponed_during(|| ignore_poison(REGISTRY.read()).devices.get(&key).cloned())
}

/// The device, and the next layer's function for the command with this number.
///
/// # Safety
/// `handle` is live, and `F` is that command's type.
pub unsafe fn device_and_next<F: Copy>(
    handle: vk::Device,
    command: usize,
) -> Option<(Arc<HookedDevice>, F)> {
    // SAFETY: the caller vouches for both.
    unsafe { device(handle).and_then(|it| it.next.get(command).map(|next| (it, next))) }
}

/// Keeps other threads out of the registry, so that the child's copy is whole and unlocked.
extern "C" fn before_fork() {
    let _ = HELD_FOR_FORK.try_with(|guard| guard.set(Some(ignore_poison(REGISTRY.write()))));
}

extern "C" fn in_parent() {
    let _ = HELD_FOR_FORK.try_with(Cell::take);
}

extern "C" fn in_child() {
    FORKS.fetch_add(1, Relaxed);
    QueueBudget::reset();
    BindSlot::abandon_all();
    in_parent();
}

extern "C" fn at_exit() {
    catch_panic(|| {
        let devices: Vec<_> = ignore_poison(REGISTRY.read()).devices.values().cloned().collect();
        for device in devices.iter().filter_map(|hooked| hooked.device()) {
            device.quick().inspect(|quick| quick.access.end_at_exit());
            device.load_ahead.iter().for_each(|ahead| ahead.access.end_at_exit());
            device.queue.ask(Request::Exit);
        }
    });
}

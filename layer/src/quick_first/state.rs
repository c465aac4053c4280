//! One device's quick-first state, which the program's threads and the swap thread share.

use std::{
    ffi::CStr,
    sync::{Arc, Condvar, Mutex, MutexGuard},
    time::Instant,
};

use ash::vk;
use vkwarm_recipe::Hash;

use super::{bind_slot::BindSlot, debug_name::DebugName, replacements::Replacements};
use crate::{
    driver_access::DriverAccess,
    panics::ignore_poison,
    rebuild::OwnedObject,
    recorder::EventQueue,
    report::{SkipReason, counting},
    session::Session,
};

/// One device's unoptimised pipelines, and their replacements.
pub struct QuickFirst {
    pub slot: &'static BindSlot,
    /// The session whose cache the warm-up compiles: the device's first.
    pub(super) session: Arc<Session>,
    pub(super) queue: Arc<EventQueue>,
    /// This lock is never held while a file is read or a pipeline is loaded.
    replacements: Mutex<Replacements<OwnedObject, DebugName>>,
    /// Wakes the swap thread when a pipeline is added or the device closes.
    pub(super) wake_up: Condvar,
    /// The swap thread's access to the driver.
    pub access: DriverAccess,
}

impl QuickFirst {
    pub(super) fn new(
        slot: &'static BindSlot,
        session: Arc<Session>,
        queue: Arc<EventQueue>,
    ) -> Self {
        Self {
            slot,
            session,
            queue,
            replacements: Mutex::new(Replacements::new(&slot.table)),
            wake_up: Condvar::new(),
            access: DriverAccess::default(),
        }
    }

    /// Whether one more unoptimised pipeline of `session` can expect a replacement, or why not.
    pub fn admits(&self, session: &Arc<Session>) -> Result<(), SkipReason> {
        if !Arc::ptr_eq(session, &self.session) {
            return Err("the engine chose a cache of its own");
        }
        self.replacements().admits(Instant::now())
    }

    /// Takes note of an unoptimised pipeline, before the program has its handle.
    pub fn add(&self, pipeline: u64, identity: Hash) {
        self.replacements().add(pipeline, identity, Instant::now());
        self.wake_up.notify_one();
    }

    /// Gives a pipeline's replacement the same debug name, now or once it is loaded.
    pub fn name(&self, pipeline: u64, name: &CStr, set: vk::PFN_vkSetDebugUtilsObjectNameEXT) {
        self.replacements().set_name(pipeline, || DebugName { name: name.into(), set });
    }

    /// Destroys a pipeline's replacement. Call it before the driver can reuse the pipeline's
    /// handle.
    pub fn remove(&self, pipeline: u64) {
        let removed = self.replacements().remove(pipeline);
        if matches!(removed, Some(None)) {
            self.count_failure("destroyed first");
        }
    }

    /// Waits for a load that is under way, and destroys every replacement on the device.
    pub fn close(&self) {
        self.access.end();
        self.replacements().close();
        self.wake_up.notify_one();
        self.slot.release();
    }

    pub(super) fn replacements(&self) -> MutexGuard<'_, Replacements<OwnedObject, DebugName>> {
        ignore_poison(self.replacements.lock())
    }

    pub(super) fn count_failure(&self, reason: &str) {
        self.queue.count(|counts| counting::add(&mut counts.quick_failures, reason, 1));
    }
}

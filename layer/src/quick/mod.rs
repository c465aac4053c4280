//! Quick-first: a miss is created unoptimised, and its optimised twin is bound once a worker has
//! compiled it.
//!
//! The program keeps the unoptimised pipeline's handle. Both live until it destroys that handle,
//! since a command buffer may hold either.

mod books;
mod rebuild;
pub mod rules;
mod slot;
mod swapper;
mod table;

use std::{
    ffi::CStr,
    sync::{Arc, Condvar, Mutex, MutexGuard},
    thread,
    time::{Duration, Instant},
};

use ash::vk;
use books::Books;
pub use rebuild::{Below, Maker};
use rebuild::{Label, Twin};
use rules::Skip;
pub use slot::{SLOTS, Slot};
use vkwarm_recipe::Hash;

use crate::{
    device::Device,
    os,
    scribe::{Inbox, tally},
    session::Session,
    sync::held,
};

/// How long an exiting process waits for a load. The thread that exits may hold what that needs.
const LAST_LOAD: Duration = Duration::from_secs(2);

/// One device's unoptimised pipelines, and their twins.
pub struct Quick {
    pub slot: &'static Slot,
    /// The one whose cache the warm-up compiles.
    session: Arc<Session>,
    inbox: Arc<Inbox>,
    /// Never held while a file is read or a pipeline is loaded.
    books: Mutex<Books<Twin, Label>>,
    /// Wakes the swapper.
    bell: Condvar,
    /// The swapper holds this while it calls the driver, which it does only while this is true.
    may_load: Mutex<bool>,
}

impl Quick {
    /// Takes a slot, and starts the swapper.
    pub fn start(device: &Device, below: Below) -> Result<Arc<Self>, Skip> {
        let slot = Slot::take(below.bind).ok_or("the program has too many devices")?;
        let quick = Arc::new(Self {
            slot,
            session: device.session(),
            inbox: Arc::clone(&device.inbox),
            books: Mutex::new(Books::new(&slot.table)),
            bell: Condvar::new(),
            may_load: Mutex::new(true),
        });
        let swapper = swapper::Swapper::new(Arc::clone(&quick), device, below);
        if os::spawn_without_signals("vkwarm-swap", move || swapper.run()).is_err() {
            slot.release();
            return Err("no thread could be started");
        }
        Ok(quick)
    }

    /// Whether one more pipeline of this session can expect a twin.
    pub fn admits(&self, session: &Arc<Session>) -> Result<(), Skip> {
        if !Arc::ptr_eq(session, &self.session) {
            return Err("the engine chose a cache of its own");
        }
        self.books().admits(Instant::now())
    }

    /// Takes note of an unoptimised pipeline, before the program has its handle.
    pub fn add(&self, pipeline: u64, identity: Hash) {
        self.books().add(pipeline, identity, Instant::now());
        self.bell.notify_one();
    }

    /// Gives a pipeline's twin the same debug name, now or when it comes.
    pub fn name(&self, pipeline: u64, name: &CStr, set: vk::PFN_vkSetDebugUtilsObjectNameEXT) {
        self.books().label(pipeline, || Label { name: name.into(), set });
    }

    /// Destroys a pipeline's twin. Call it before the driver can reuse the handle.
    pub fn remove(&self, pipeline: u64) {
        let removed = self.books().remove(pipeline);
        if matches!(removed, Some(None)) {
            self.count_failure("destroyed first");
        }
    }

    /// Keeps the swapper out of the driver, whose own exit handlers are about to run.
    pub fn halt(&self) {
        let began = Instant::now();
        while began.elapsed() < LAST_LOAD {
            match self.may_load.try_lock() {
                Ok(mut may_load) => return *may_load = false,
                Err(_) => thread::sleep(Duration::from_millis(1)),
            }
        }
    }

    /// Waits for a load that is under way, and destroys all that is ours on the device.
    pub fn close(&self) {
        *held(self.may_load.lock()) = false;
        self.books().close();
        self.bell.notify_one();
        self.slot.release();
    }

    fn books(&self) -> MutexGuard<'_, Books<Twin, Label>> {
        held(self.books.lock())
    }

    fn count_failure(&self, reason: &str) {
        self.inbox.count(|counts| tally::add(&mut counts.quick_failures, reason, 1));
    }
}

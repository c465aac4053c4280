//! The thread that watches the cache, and loads each twin when its result is there.
#![allow(unsafe_code)]

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Outcome, Snapshot};
use vkwarm_recipe::Hash;

use super::{
    Below, Quick,
    books::Waiter,
    rebuild::{Kit, Workshop},
    rules,
};
use crate::{
    device::Device,
    sync::{held, shield},
};

/// How often the cache is looked at, while some pipeline waits.
const POLL: Duration = Duration::from_millis(100);

pub struct Swapper {
    quick: Arc<Quick>,
    variant: Hash,
    workshop: Workshop,
    /// The cache's revision and the number of pipelines added, at the last look.
    seen: Option<(u64, u64)>,
}

impl Swapper {
    pub fn new(quick: Arc<Quick>, device: &Device, below: Below) -> Self {
        let workshop = Workshop::new(below, Arc::clone(&device.pipelines));
        Self { quick, variant: device.variant, workshop, seen: None }
    }

    pub fn run(mut self) {
        while self.wait_for_work() {
            thread::sleep(POLL);
            shield(|| self.look());
        }
    }

    /// Says whether the device is still there.
    fn wait_for_work(&self) -> bool {
        let books = self.quick.books();
        !held(self.quick.bell.wait_while(books, |it| it.is_idle() && !it.is_closed)).is_closed
    }

    fn look(&mut self) {
        let session = &self.quick.session;
        session.cache.iter().for_each(|cache| cache.try_refresh());
        let Some(cache) = session.snapshot() else { return };
        let now = Some((cache.revision().outcomes, self.quick.books().added));
        if std::mem::replace(&mut self.seen, now) == now {
            return;
        }
        let waiters = self.quick.books().waiters();
        for waiter in waiters {
            let Ok(outcome) = cache.outcome(self.variant, waiter.identity) else { continue };
            match rules::of_outcome(outcome.as_ref()) {
                Err(reason) => self.give_up(waiter, reason),
                Ok(()) if outcome == Some(Outcome::Compiled) => self.swap(waiter, &cache),
                Ok(()) => {}
            }
        }
        self.workshop.tidy();
    }

    fn swap(&mut self, waiter: Waiter, cache: &Snapshot) {
        let quick = &self.quick;
        if !quick.books().is_waiting(waiter) {
            return;
        }
        let Some(kit) = Kit::read(cache, self.variant, waiter.identity) else {
            return self.give_up(waiter, "its records could not be read");
        };
        let may_load = held(quick.may_load.lock());
        if !*may_load {
            return;
        }
        // SAFETY: the device outlasts this lock, and the identity is that of one of its pipelines.
        let Some(twin) = (unsafe { self.workshop.load(&kit) }) else {
            return self.give_up(waiter, "its result did not load");
        };
        let swapped = quick.books().swap(waiter, twin, Instant::now());
        if swapped.is_ok() {
            quick.inbox.count(|counts| counts.quick_swapped += 1);
        }
        // A twin that came too late is destroyed while the device is sure to be there.
        drop(swapped);
        drop(may_load);
    }

    fn give_up(&self, waiter: Waiter, reason: &str) {
        let was_waiting = self.quick.books().give_up(waiter, Instant::now());
        if was_waiting {
            self.quick.count_failure(reason);
        }
    }
}

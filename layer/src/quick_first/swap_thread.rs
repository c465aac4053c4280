//! The thread that polls the cache, and loads each replacement once its result is there.
#![allow(unsafe_code)]

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Outcome, Snapshot};
use vkwarm_driver::Pipelines;
use vkwarm_platform::signal;
use vkwarm_recipe::Hash;

use super::{bind_slot::BindSlot, replacements::WaitingPipeline, rules, state::QuickFirst};
use crate::{
    panics::{catch_panic, ignore_poison},
    rebuild::{DeviceFunctions, PipelineInputs, Rebuilder},
    recorder::EventQueue,
    report::SkipReason,
    session::Session,
};

/// How often the cache is read while some pipeline waits for its replacement.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Turns quick-first on for a device of `variant`: takes a bind slot, and starts the swap thread.
pub fn start(
    session: Arc<Session>,
    queue: Arc<EventQueue>,
    pipelines: Arc<Pipelines>,
    variant: Hash,
    functions: DeviceFunctions,
) -> Result<Arc<QuickFirst>, SkipReason> {
    let slot = BindSlot::take(functions.bind).ok_or("the program has too many devices")?;
    let quick = Arc::new(QuickFirst::new(slot, session, queue));
    let rebuilder = Rebuilder::new(functions, pipelines);
    let swap_thread = SwapThread { quick: Arc::clone(&quick), variant, rebuilder, seen: None };
    if signal::spawn_thread_without_signals("vkwarm-swap", move || swap_thread.run()).is_err() {
        slot.release();
        return Err("no thread could be started");
    }
    Ok(quick)
}

struct SwapThread {
    quick: Arc<QuickFirst>,
    variant: Hash,
    rebuilder: Rebuilder,
    /// The revision of the cache's outcomes and the number of pipelines ever added, at the last
    /// poll. If neither has changed, there is nothing to do.
    seen: Option<(u64, u64)>,
}

impl SwapThread {
    fn run(mut self) {
        while self.wait_for_work() {
            thread::sleep(POLL_INTERVAL);
            catch_panic(|| self.swap_compiled());
        }
    }

    /// Waits until some pipeline lacks its replacement. Returns `false` once the device is closed.
    fn wait_for_work(&self) -> bool {
        let replacements = self.quick.replacements();
        !ignore_poison(
            self.quick.wake_up.wait_while(replacements, |it| it.is_idle() && !it.is_closed),
        )
        .is_closed
    }

    fn swap_compiled(&mut self) {
        let session = &self.quick.session;
        session.cache.iter().for_each(|cache| cache.try_refresh());
        let Some(cache) = session.snapshot() else { return };
        let now = Some((cache.revision().outcomes, self.quick.replacements().added));
        if std::mem::replace(&mut self.seen, now) == now {
            return;
        }
        let waiters = self.quick.replacements().waiters();
        for waiter in waiters {
            let Ok(outcome) = cache.outcome(self.variant, waiter.identity) else { continue };
            match rules::of_outcome(outcome.as_ref()) {
                Err(reason) => self.give_up(waiter, reason),
                Ok(()) if outcome == Some(Outcome::Compiled) => self.swap(waiter, &cache),
                Ok(()) => {}
            }
        }
        self.rebuilder.forget_destroyed();
    }

    fn swap(&mut self, waiter: WaitingPipeline, cache: &Snapshot) {
        let quick = &self.quick;
        if !quick.replacements().is_waiting(waiter) {
            return;
        }
        let Some(inputs) = PipelineInputs::read(cache, self.variant, waiter.identity) else {
            return self.give_up(waiter, "its records could not be read");
        };
        // A replacement whose pipeline is gone is destroyed in here, while the device is sure to live.
        let swapped = quick.access.with(|| {
            // SAFETY: the device lives, and the identity is that of one of its pipelines.
            let replacement = unsafe { self.rebuilder.load(&inputs) }?;
            let swapped = quick.replacements().swap(waiter, replacement, Instant::now());
            swapped.iter().for_each(|_| quick.queue.count(|counts| counts.quick_swapped += 1));
            Some(())
        });
        if swapped == Some(None) {
            self.give_up(waiter, "its result did not load");
        }
    }

    fn give_up(&self, waiter: WaitingPipeline, reason: &str) {
        let was_waiting = self.quick.replacements().give_up(waiter, Instant::now());
        if was_waiting {
            self.quick.count_failure(reason);
        }
    }
}

//! The thread that loads ahead, while the machine has a CPU to spare.
//!
//! It does not take idle priority. It uses locks of the allocator and the driver, and an idle thread
//! that lost its CPU while holding one would block the program for as long as the machine is busy.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Generation, Snapshot};
use vkwarm_platform::{machine, signal};
use vkwarm_recipe::Hash;

use super::{
    driver_cache::{DriverCacheFiller, Filled},
    order::{self, Walk},
    state::{Asked, Decoded, LoadAhead},
};
use crate::{panics::catch_panic, session::Session};

/// How long the thread sleeps when it has nothing to do. The program never wakes it, since that
/// would take longer than serving a pipeline.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long the thread first sleeps when it finds no CPU to spare. That doubles, up to
/// [`POLL_INTERVAL`].
const FIRST_BUSY_DELAY: Duration = Duration::from_micros(500);
/// How long the program must have loaded no pipeline itself before the driver is given one. It is
/// longer than a load.
const QUIET_INTERVAL: Duration = Duration::from_millis(5);
/// How long the thread works before it looks at the machine's load again.
const LOAD_CHECK_INTERVAL: Duration = Duration::from_micros(200);
/// The least time between readings of the order, and between replacements of all decoded results.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(2);
/// After reading the order, the thread waits at least this many times as long before the next.
const ORDER_REST_FACTOR: u32 = 50;

/// Starts loading ahead for a device of `variant`: into the driver's cache if there is a `filler`,
/// and else into memory.
pub fn start(
    session: Arc<Session>,
    variant: Hash,
    generation: Generation,
    filler: Option<DriverCacheFiller>,
    needs_spare_cpu: bool,
) -> Option<Arc<LoadAhead>> {
    let ahead = Arc::new(LoadAhead::new(Some(session)));
    let shared = Arc::clone(&ahead);
    let run = move || {
        let cpus = needs_spare_cpu.then(|| thread::available_parallelism().map_or(1, usize::from));
        let now = Instant::now();
        let mut loader =
            Loader { ahead: shared, variant, generation, filler, cpus, load_check_due: now };
        while let Some(session) = loader.ahead.session() {
            if catch_panic(|| loader.follow(&session)).is_none() {
                return;
            }
        }
    };
    signal::spawn_thread_without_signals("vkwarm-ahead", run).ok()?;
    Some(ahead)
}

struct Loader {
    ahead: Arc<LoadAhead>,
    variant: Hash,
    generation: Generation,
    filler: Option<DriverCacheFiller>,
    /// How many CPUs the process has. `None` if the machine's load is to be ignored.
    cpus: Option<usize>,
    load_check_due: Instant,
}

impl Loader {
    /// Loads ahead from the cache of `session`, until that session ends.
    fn follow(&mut self, session: &Arc<Session>) {
        let generation = Generation { tag: session.tag.clone(), ..self.generation.clone() }.id();
        let (mut walk, mut revision) = (Walk::default(), None);
        let (mut order_due, mut renewal_due) = (Instant::now(), Instant::now() + RENEWAL_INTERVAL);
        while self.is_current(session) {
            if let Some(cache) = session.snapshot() {
                let began = Instant::now();
                let now = Some(cache.revision().outcomes);
                if began >= order_due && std::mem::replace(&mut revision, now) != now {
                    let order = order::by_first_use(&cache, generation, || {
                        self.wait_for_spare_cpu(session)
                    });
                    // What was decoded under an earlier revision is no longer served.
                    self.drop_decoded(&mut walk);
                    walk.restart(order.unwrap_or_default());
                    self.filler.iter_mut().for_each(|filler| filler.read_profiles(&cache));
                    order_due =
                        Instant::now() + RENEWAL_INTERVAL.max(began.elapsed() * ORDER_REST_FACTOR);
                }
                // Results that the program passes by would otherwise take up the room for good.
                if self.catch_up(&mut walk, session) && self.ahead.is_full() && began >= renewal_due
                {
                    self.drop_decoded(&mut walk);
                    renewal_due = began + RENEWAL_INTERVAL;
                }
                while !self.ahead.is_full()
                    && let Some(identity) = walk.advance()
                    && self.wait_for_spare_cpu(session)
                {
                    self.load(&cache, identity, &mut walk);
                    self.catch_up(&mut walk, session);
                }
            }
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// Drops every decoded result, so that `walk` can come to it again.
    fn drop_decoded(&self, walk: &mut Walk) {
        self.ahead.clear().into_iter().for_each(|identity| walk.mark_undone(identity));
    }

    /// Takes note of what the program has asked for, and says whether any of it was not decoded.
    ///
    /// A driver loads one pipeline at a time, so with a filler this also waits for as long as the
    /// program gets to pipelines first, and so loads them itself.
    fn catch_up(&self, walk: &mut Walk, session: &Arc<Session>) -> bool {
        loop {
            let Asked { identities, last_unready } = self.ahead.take_asked();
            let overtaken = identities.into_iter().filter(|&it| walk.mark_done(it)).count();
            if self.filler.is_none() {
                return last_unready.inspect(|&identity| walk.follow(identity)).is_some();
            }
            if overtaken == 0 || !self.is_current(session) {
                return false;
            }
            thread::sleep(QUIET_INTERVAL);
        }
    }

    fn load(&mut self, cache: &Snapshot, identity: Hash, walk: &mut Walk) {
        let Some(filler) = &mut self.filler else {
            let Some(decoded) = Decoded::read(cache, self.variant, identity) else {
                return walk.mark_lacking(identity);
            };
            walk.mark_done(identity);
            if !decoded.compiled.binaries.is_empty() {
                self.ahead.put(identity, decoded);
            }
            return;
        };
        match filler.fill(cache, self.variant, identity, &self.ahead.access) {
            Filled::NotYet => return walk.mark_lacking(identity),
            Filled::LeftOut => {}
            Filled::AlreadyThere => walk.skip_more(),
            Filled::Loaded => walk.stop_skipping(),
            Filled::Ended => self.filler = None,
        }
        walk.mark_done(identity);
    }

    fn is_current(&self, session: &Arc<Session>) -> bool {
        self.ahead.session().is_some_and(|current| Arc::ptr_eq(&current, session))
    }

    /// Waits until this thread keeps no other from a CPU. Returns false if `session` ends first.
    fn wait_for_spare_cpu(&mut self, session: &Arc<Session>) -> bool {
        // A call to the driver takes milliseconds, so it must leave a further CPU idle.
        let most = self.cpus.map(|cpus| cpus - usize::from(self.filler.is_some()));
        let mut delay = FIRST_BUSY_DELAY;
        while Instant::now() >= self.load_check_due {
            if !self.is_current(session) {
                return false;
            }
            if most.is_none_or(|most| machine::runnable_threads().is_some_and(|it| it <= most)) {
                self.load_check_due = Instant::now() + LOAD_CHECK_INTERVAL;
                break;
            }
            thread::sleep(delay);
            delay = POLL_INTERVAL.min(2 * delay);
        }
        true
    }
}

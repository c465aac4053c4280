//! The bounded queue from the program's threads to a device's recorder thread.

use std::{
    mem,
    sync::{
        Arc, Condvar, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    time::Duration,
};

use vkwarm_protocol::launch::Counts;
use vkwarm_recipe::Hash;

use super::event::{Event, Request};
use crate::{panics::ignore_poison, report::counting};

/// The recorder thread is woken early once this much of a budget is in use. Below that, posting an
/// event makes no system call.
const WAKE_THRESHOLD_BYTES: usize = 512 << 10;
/// How long the program waits for the recorder thread, which may be stuck on a dead disk.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

/// A limit on queued bytes, which all devices share. Shader code has its own, so that a flood of
/// shaders cannot crowd out the small events.
#[derive(Clone, Copy)]
pub enum QueueBudget {
    Code,
    Other,
}

/// The bytes in use of each [`QueueBudget`].
static QUEUED: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

/// Bytes of a [`QueueBudget`], which are given back when this is dropped.
pub struct Reservation {
    queued: &'static AtomicUsize,
    size: usize,
    wakes: bool,
}

impl QueueBudget {
    /// Reserves room for an event that owns `size` bytes. An unused budget has room for any one
    /// event.
    pub fn reserve(self, size: usize) -> Option<Reservation> {
        let limit = match self {
            Self::Code => 10 << 20,
            Self::Other => 3 << 20,
        };
        Reservation::of(
            &QUEUED[self as usize],
            limit,
            size.saturating_add(size_of::<QueuedEvent>()),
        )
    }

    /// Forgets the parent's reservations in a forked child, where nothing will drop them.
    pub fn reset() {
        QUEUED.iter().for_each(|queued| queued.store(0, Relaxed));
    }
}

impl Reservation {
    fn of(queued: &'static AtomicUsize, limit: usize, size: usize) -> Option<Self> {
        let admit = |now: usize| now.checked_add(size).filter(|&sum| now == 0 || sum <= limit);
        let before = queued.fetch_update(Relaxed, Relaxed, admit).ok()?;
        Some(Self { queued, size, wakes: before + size >= WAKE_THRESHOLD_BYTES })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.queued.fetch_sub(self.size, Relaxed);
    }
}

pub type QueuedEvent = (Event, Option<Reservation>);

/// What has been posted since the recorder thread last collected.
#[derive(Default)]
pub struct EventBatch {
    pub events: Vec<QueuedEvent>,
    /// What the program's threads counted themselves.
    pub counts: Counts,
    /// Whether the recorder thread has been woken for this batch.
    urgent: bool,
}

#[derive(Default)]
pub struct EventQueue {
    batch: Mutex<EventBatch>,
    wake_up: Condvar,
}

impl EventQueue {
    /// Queues an event. One with no reservation is a request or a switch, and wakes the thread at
    /// once.
    pub fn post(&self, event: Event, reservation: Option<Reservation>) {
        let wakes = reservation.as_ref().is_none_or(|reservation| reservation.wakes);
        let mut batch = ignore_poison(self.batch.lock());
        batch.events.push((event, reservation));
        if wakes && !mem::replace(&mut batch.urgent, true) {
            drop(batch);
            self.wake_up.notify_one();
        }
    }

    /// Adds to the report's counts without an event, so it works even when the queue is full.
    pub fn count(&self, count: impl FnOnce(&mut Counts)) {
        count(&mut ignore_poison(self.batch.lock()).counts);
    }

    pub fn count_drop(&self) {
        self.count(|counts| counting::add(&mut counts.drops, "the queue was full", 1));
    }

    /// Queues a pipeline's debug name, if there is room.
    pub fn name(&self, pipeline: u64, name: Arc<str>) {
        if let Some(reservation) = QueueBudget::Other.reserve(name.len()) {
            self.post(Event::Named { pipeline, name }, Some(reservation));
        }
    }

    /// Queues the withdrawal of a result that was rejected, if there is room.
    pub fn withdraw(&self, identity: Hash) {
        if let Some(reservation) = QueueBudget::Other.reserve(0) {
            self.post(Event::Rejected(identity), Some(reservation));
        }
    }

    /// Waits until the recorder thread has handled all that was posted. `None` if it does not
    /// answer.
    pub fn drain(&self) -> Option<()> {
        self.ask(Request::Drain).map(drop)
    }

    /// Waits for the answer to `request`, which is `true` if no recording was dropped since the
    /// last flush. `None` if the recorder thread does not answer.
    pub fn ask(&self, request: Request) -> Option<bool> {
        let (answer, answered) = mpsc::sync_channel(1);
        self.post(Event::Request(request, answer), None);
        answered.recv_timeout(ANSWER_TIMEOUT).ok()
    }

    /// Waits to be woken, or at most `timeout`, and takes all that has been posted.
    pub(super) fn collect(&self, timeout: Duration) -> EventBatch {
        let waited =
            self.wake_up
                .wait_timeout_while(ignore_poison(self.batch.lock()), timeout, |it| !it.urgent);
        mem::take(&mut ignore_poison(waited).0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_is_bounded_but_admits_anything_when_empty() {
        static QUEUED: AtomicUsize = AtomicUsize::new(0);
        let reserve = |size| Reservation::of(&QUEUED, 100, size);
        let huge = reserve(1000).expect("an unused budget admits it");
        assert!(reserve(1).is_none());
        drop(huge);
        let _both = [reserve(60).unwrap(), reserve(40).unwrap()];
        assert!(reserve(1).is_none() && reserve(usize::MAX).is_none());
    }
}

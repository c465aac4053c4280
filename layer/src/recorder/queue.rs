//! The bounded queue from the program's threads to a device's scribe.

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

/// The scribe is woken when a pool grows past this. Below it, posting makes no system call.
const WAKE_THRESHOLD_BYTES: usize = 512 << 10;
/// How long the program waits for a scribe, which may be stuck on a dead disk.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

/// A budget of queued bytes, which all devices share. Code has its own, so that a flood of
/// shaders cannot crowd out the small things.
#[derive(Clone, Copy)]
pub enum QueueBudget {
    Code,
    Other,
}

static QUEUED: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

/// Bytes of a pool, which go back when this is dropped.
pub struct Reservation {
    queued: &'static AtomicUsize,
    size: usize,
    wakes: bool,
}

impl QueueBudget {
    /// Room for an event that owns `size` bytes. An empty pool has room for anything.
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

    /// Forgets the parent's charges in a forked child, where nothing will drop them.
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

/// What has come since the scribe last looked.
#[derive(Default)]
pub struct EventBatch {
    pub events: Vec<QueuedEvent>,
    /// What the program's threads counted themselves.
    pub counts: Counts,
    urgent: bool,
}

#[derive(Default)]
pub struct EventQueue {
    batch: Mutex<EventBatch>,
    wake_up: Condvar,
}

impl EventQueue {
    /// Queues an event. One with no charge is a request that someone waits for.
    pub fn post(&self, event: Event, reservation: Option<Reservation>) {
        let wakes = reservation.as_ref().is_none_or(|reservation| reservation.wakes);
        let mut batch = ignore_poison(self.batch.lock());
        batch.events.push((event, reservation));
        if wakes && !mem::replace(&mut batch.urgent, true) {
            drop(batch);
            self.wake_up.notify_one();
        }
    }

    /// Counts something without an event, and so even when the queue is full.
    pub fn count(&self, count: impl FnOnce(&mut Counts)) {
        count(&mut ignore_poison(self.batch.lock()).counts);
    }

    pub fn count_drop(&self) {
        self.count(|counts| counting::add(&mut counts.drops, "the queue was full", 1));
    }

    pub fn name(&self, pipeline: u64, name: Arc<str>) {
        if let Some(reservation) = QueueBudget::Other.reserve(name.len()) {
            self.post(Event::Named { pipeline, name }, Some(reservation));
        }
    }

    pub fn withdraw(&self, identity: Hash) {
        if let Some(reservation) = QueueBudget::Other.reserve(0) {
            self.post(Event::Rejected(identity), Some(reservation));
        }
    }

    /// Waits until the scribe has dealt with all that was posted. `None` if it does not answer.
    pub fn drain(&self) -> Option<()> {
        self.ask(Request::Drain).map(drop)
    }

    /// Waits for the answer to `request`: whether nothing was dropped since the last flush.
    pub fn ask(&self, request: Request) -> Option<bool> {
        let (answer, answered) = mpsc::sync_channel(1);
        self.post(Event::Request(request, answer), None);
        answered.recv_timeout(ANSWER_TIMEOUT).ok()
    }

    /// Waits for something urgent, or at most `timeout`, and takes all that there is.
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

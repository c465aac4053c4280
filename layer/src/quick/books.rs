//! Which of the program's pipelines are unoptimised, and which of those have their twin.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use vkwarm_recipe::Hash;

use super::{
    rules::Skip,
    table::{CAPACITY, Table},
};

/// If pipelines wait this long and none gets an answer, the warm-up is dead, paused or starved.
const PATIENCE: Duration = Duration::from_secs(30);

/// An optimised pipeline, which is destroyed when dropped. `L` is a debug name.
pub trait Optimised<L> {
    fn handle(&self) -> u64;
    fn label(&self, label: &L);
}

/// One unoptimised pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waiter {
    pub pipeline: u64,
    /// This tells it from a later pipeline with the same handle.
    pub identity: Hash,
}

struct Entry<T, L> {
    identity: Hash,
    /// A driver may give equal objects one handle, which then lives until each is destroyed.
    lives: u32,
    twin: Option<T>,
    label: Option<L>,
}

/// The only writer of its table.
pub struct Books<T, L> {
    table: &'static Table,
    entries: HashMap<u64, Entry<T, L>>,
    waiting: usize,
    /// When the last answer came, or the waiting began.
    since: Option<Instant>,
    /// How many pipelines were ever added.
    pub added: u64,
    pub is_closed: bool,
}

impl<T: Optimised<L>, L> Books<T, L> {
    pub fn new(table: &'static Table) -> Self {
        let entries = HashMap::default();
        Self { table, entries, waiting: 0, since: None, added: 0, is_closed: false }
    }

    pub fn admits(&self, now: Instant) -> Result<(), Skip> {
        if self.entries.len() >= CAPACITY {
            Err("too many are alive")
        } else if !self.is_idle() && self.since.is_some_and(|since| now - since > PATIENCE) {
            Err("the warm-up does not answer")
        } else {
            Ok(())
        }
    }

    pub fn add(&mut self, pipeline: u64, identity: Hash, now: Instant) {
        if let Some(entry) = self.entries.get_mut(&pipeline) {
            return entry.lives += 1;
        }
        if self.is_idle() {
            self.since = Some(now);
        }
        self.entries.insert(pipeline, Entry { identity, lives: 1, twin: None, label: None });
        self.waiting += 1;
        self.added += 1;
    }

    pub fn is_idle(&self) -> bool {
        self.waiting == 0
    }

    pub fn waiters(&self) -> Vec<Waiter> {
        let waiting = self.entries.iter().filter(|(_, entry)| entry.twin.is_none());
        waiting.map(|(&pipeline, entry)| Waiter { pipeline, identity: entry.identity }).collect()
    }

    pub fn is_waiting(&self, waiter: Waiter) -> bool {
        let entry = self.entries.get(&waiter.pipeline);
        entry.is_some_and(|entry| entry.identity == waiter.identity && entry.twin.is_none())
    }

    /// Has binds use `twin` from now on. It comes back if its pipeline has been destroyed.
    pub fn swap(&mut self, waiter: Waiter, twin: T, now: Instant) -> Result<(), T> {
        let is_waiting = self.is_waiting(waiter);
        let Some(entry) = self.entries.get_mut(&waiter.pipeline).filter(|_| is_waiting) else {
            return Err(twin);
        };
        entry.label.take().inspect(|label| twin.label(label));
        self.table.insert(waiter.pipeline, twin.handle());
        entry.twin = Some(twin);
        (self.waiting, self.since) = (self.waiting - 1, Some(now));
        Ok(())
    }

    /// Leaves a pipeline unoptimised for good, and says whether it was still waiting.
    pub fn give_up(&mut self, waiter: Waiter, now: Instant) -> bool {
        let is_waiting = self.is_waiting(waiter);
        if is_waiting {
            self.entries.remove(&waiter.pipeline);
            (self.waiting, self.since) = (self.waiting - 1, Some(now));
        }
        is_waiting
    }

    pub fn label(&mut self, pipeline: u64, label: impl FnOnce() -> L) {
        match self.entries.get_mut(&pipeline) {
            Some(Entry { twin: Some(twin), .. }) => twin.label(&label()),
            Some(entry) => entry.label = Some(label()),
            None => {}
        }
    }

    /// If this was the end of an unoptimised pipeline, gives what it had for a twin.
    pub fn remove(&mut self, pipeline: u64) -> Option<Option<T>> {
        let entry = self.entries.get_mut(&pipeline)?;
        entry.lives -= 1;
        if entry.lives > 0 {
            return None;
        }
        let twin = self.entries.remove(&pipeline)?.twin;
        self.table.remove(pipeline);
        self.waiting -= usize::from(twin.is_none());
        Some(twin)
    }

    pub fn close(&mut self) {
        self.entries.drain().for_each(|(pipeline, _)| self.table.remove(pipeline));
        (self.waiting, self.is_closed) = (0, true);
    }
}

#[cfg(test)]
mod tests {
    use std::{cell::Cell, rc::Rc};

    use super::*;

    /// A handle, and its name.
    type Twin = Rc<(u64, Cell<&'static str>)>;

    impl Optimised<&'static str> for Twin {
        fn handle(&self) -> u64 {
            self.0
        }

        fn label(&self, label: &&'static str) {
            self.1.set(label);
        }
    }

    fn books() -> Books<Twin, &'static str> {
        Books::new(Box::leak(Box::new(Table::new())))
    }

    fn add(books: &mut Books<Twin, &'static str>, pipeline: u64, what: u8, at: Instant) -> Waiter {
        let identity = Hash([what; 16]);
        books.add(pipeline, identity, at);
        Waiter { pipeline, identity }
    }

    fn twin(handle: u64) -> Twin {
        Rc::new((handle, Cell::new("")))
    }

    #[test]
    fn a_twin_that_comes_late_is_not_given_to_the_handles_next_owner() {
        let (mut books, now) = (books(), Instant::now());
        let first = add(&mut books, 7, 1, now);
        assert_eq!(books.remove(7), Some(None));
        assert!(books.swap(first, twin(70), now).is_err());
        let second = add(&mut books, 7, 2, now);
        assert!(books.swap(first, twin(70), now).is_err() && !books.give_up(first, now));
        assert_eq!((books.table.get(7), books.waiters()), (None, vec![second]));
        books.swap(second, twin(71), now).unwrap();
        assert_eq!(books.table.get(7), Some(71));
        assert_eq!(books.remove(7), Some(Some(twin(71))));
        assert_eq!(books.table.get(7), None);
    }

    #[test]
    fn a_twin_follows_its_pipelines_name_and_ends_with_the_device() {
        let (mut books, now, twin) = (books(), Instant::now(), twin(70));
        let waiter = add(&mut books, 7, 1, now);
        books.label(7, || "before");
        books.swap(waiter, Rc::clone(&twin), now).unwrap();
        assert_eq!(twin.1.get(), "before");
        books.label(7, || "after");
        books.close();
        assert_eq!((twin.1.get(), Rc::strong_count(&twin), books.table.get(7)), ("after", 1, None));
    }

    #[test]
    fn nothing_is_admitted_while_the_warm_up_is_silent() {
        let (mut books, start) = (books(), Instant::now());
        let (late, later) = (start + 2 * PATIENCE, start + 4 * PATIENCE);
        let [first, second] = [1, 2].map(|it| add(&mut books, it.into(), it, start));
        assert!(books.admits(start + PATIENCE).is_ok() && books.admits(late).is_err());
        books.swap(first, twin(10), late).unwrap();
        assert!(books.admits(late).is_ok() && books.admits(later).is_err());
        assert!(books.give_up(second, late) && books.admits(later).is_ok());
    }

    #[test]
    fn nothing_is_admitted_past_the_tables_capacity() {
        let (mut books, now) = (books(), Instant::now());
        (1..=CAPACITY as u64).for_each(|pipeline| books.add(pipeline, Hash::default(), now));
        assert_eq!(books.admits(now), Err("too many are alive"));
        books.remove(1);
        assert_eq!(books.admits(now), Ok(()));
    }
}

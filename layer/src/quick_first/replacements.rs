//! Which of the program's pipelines are unoptimised, and which of those have their replacement.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use vkwarm_recipe::Hash;

use super::bind_table::{BindTable, CAPACITY};
use crate::report::SkipReason;

/// If pipelines wait this long and none gets an outcome, the warm-up is dead, paused or starved,
/// and no more are created unoptimised.
const WARM_UP_TIMEOUT: Duration = Duration::from_secs(30);

/// An optimised pipeline, which is destroyed when dropped. `L` is a debug name.
pub trait Replacement<L> {
    fn handle(&self) -> u64;
    fn set_name(&self, debug_name: &L);
}

/// An unoptimised pipeline that has no replacement yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitingPipeline {
    pub pipeline: u64,
    /// The recipe's identity, which tells this pipeline from a later one with the same handle.
    pub identity: Hash,
}

struct Entry<T, L> {
    identity: Hash,
    /// How many live pipelines have this handle. A driver may give equal pipelines the same one.
    ref_count: u32,
    replacement: Option<T>,
    /// The debug name to give the replacement once it is loaded.
    debug_name: Option<L>,
}

/// A device's unoptimised pipelines, each with its replacement `T` once that is loaded. This is the
/// only writer of its bind table.
pub struct Replacements<T, L> {
    table: &'static BindTable,
    entries: HashMap<u64, Entry<T, L>>,
    /// How many entries have no replacement.
    waiting: usize,
    /// When a pipeline last got its replacement or was given up, or else when the first began to
    /// wait.
    since: Option<Instant>,
    /// How many pipelines were ever added.
    pub added: u64,
    pub is_closed: bool,
}

impl<T: Replacement<L>, L> Replacements<T, L> {
    pub fn new(table: &'static BindTable) -> Self {
        let entries = HashMap::default();
        Self { table, entries, waiting: 0, since: None, added: 0, is_closed: false }
    }

    /// Whether one more unoptimised pipeline can expect a replacement, or why not.
    pub fn admits(&self, now: Instant) -> Result<(), SkipReason> {
        if self.entries.len() >= CAPACITY {
            Err("too many are alive")
        } else if !self.is_idle() && self.since.is_some_and(|since| now - since > WARM_UP_TIMEOUT) {
            Err("the warm-up does not answer")
        } else {
            Ok(())
        }
    }

    pub fn add(&mut self, pipeline: u64, identity: Hash, now: Instant) {
        if let Some(entry) = self.entries.get_mut(&pipeline) {
            return entry.ref_count += 1;
        }
        if self.is_idle() {
            self.since = Some(now);
        }
        self.entries.insert(
            pipeline,
            Entry { identity, ref_count: 1, replacement: None, debug_name: None },
        );
        self.waiting += 1;
        self.added += 1;
    }

    pub fn is_idle(&self) -> bool {
        self.waiting == 0
    }

    pub fn waiters(&self) -> Vec<WaitingPipeline> {
        let waiting = self.entries.iter().filter(|(_, entry)| entry.replacement.is_none());
        waiting
            .map(|(&pipeline, entry)| WaitingPipeline { pipeline, identity: entry.identity })
            .collect()
    }

    pub fn is_waiting(&self, waiter: WaitingPipeline) -> bool {
        let entry = self.entries.get(&waiter.pipeline);
        entry.is_some_and(|entry| entry.identity == waiter.identity && entry.replacement.is_none())
    }

    /// Makes binds use `replacement` from now on. It is returned if the unoptimised pipeline has
    /// been destroyed.
    pub fn swap(&mut self, waiter: WaitingPipeline, replacement: T, now: Instant) -> Result<(), T> {
        let is_waiting = self.is_waiting(waiter);
        let Some(entry) = self.entries.get_mut(&waiter.pipeline).filter(|_| is_waiting) else {
            return Err(replacement);
        };
        entry.debug_name.take().inspect(|debug_name| replacement.set_name(debug_name));
        self.table.insert(waiter.pipeline, replacement.handle());
        entry.replacement = Some(replacement);
        (self.waiting, self.since) = (self.waiting - 1, Some(now));
        Ok(())
    }

    /// Leaves a pipeline unoptimised for good, and says whether it was still waiting.
    pub fn give_up(&mut self, waiter: WaitingPipeline, now: Instant) -> bool {
        let is_waiting = self.is_waiting(waiter);
        if is_waiting {
            self.entries.remove(&waiter.pipeline);
            (self.waiting, self.since) = (self.waiting - 1, Some(now));
        }
        is_waiting
    }

    pub fn set_name(&mut self, pipeline: u64, debug_name: impl FnOnce() -> L) {
        match self.entries.get_mut(&pipeline) {
            Some(Entry { replacement: Some(replacement), .. }) => {
                replacement.set_name(&debug_name())
            }
            Some(entry) => entry.debug_name = Some(debug_name()),
            None => {}
        }
    }

    /// Notes that the program destroyed `pipeline`. If that ends an unoptimised pipeline, the
    /// result is `Some`, and holds the replacement if there was one.
    pub fn remove(&mut self, pipeline: u64) -> Option<Option<T>> {
        let entry = self.entries.get_mut(&pipeline)?;
        entry.ref_count -= 1;
        if entry.ref_count > 0 {
            return None;
        }
        let replacement = self.entries.remove(&pipeline)?.replacement;
        self.table.remove(pipeline);
        self.waiting -= usize::from(replacement.is_none());
        Some(replacement)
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

    /// A handle, and its debug name.
    type FakePipeline = Rc<(u64, Cell<&'static str>)>;

    impl Replacement<&'static str> for FakePipeline {
        fn handle(&self) -> u64 {
            self.0
        }

        fn set_name(&self, debug_name: &&'static str) {
            self.1.set(debug_name);
        }
    }

    fn replacements() -> Replacements<FakePipeline, &'static str> {
        Replacements::new(Box::leak(Box::new(BindTable::new())))
    }

    fn add(
        replacements: &mut Replacements<FakePipeline, &'static str>,
        pipeline: u64,
        what: u8,
        at: Instant,
    ) -> WaitingPipeline {
        let identity = Hash([what; 16]);
        replacements.add(pipeline, identity, at);
        WaitingPipeline { pipeline, identity }
    }

    fn replacement(handle: u64) -> FakePipeline {
        Rc::new((handle, Cell::new("")))
    }

    #[test]
    fn a_replacement_that_comes_late_is_not_given_to_the_handles_next_owner() {
        let (mut replacements, now) = (replacements(), Instant::now());
        let first = add(&mut replacements, 7, 1, now);
        assert_eq!(replacements.remove(7), Some(None));
        assert!(replacements.swap(first, replacement(70), now).is_err());
        let second = add(&mut replacements, 7, 2, now);
        assert!(
            replacements.swap(first, replacement(70), now).is_err()
                && !replacements.give_up(first, now)
        );
        assert_eq!((replacements.table.get(7), replacements.waiters()), (None, vec![second]));
        replacements.swap(second, replacement(71), now).unwrap();
        assert_eq!(replacements.table.get(7), Some(71));
        assert_eq!(replacements.remove(7), Some(Some(replacement(71))));
        assert_eq!(replacements.table.get(7), None);
    }

    #[test]
    fn a_replacement_follows_its_pipelines_name_and_ends_with_the_device() {
        let (mut replacements, now, replacement) =
            (replacements(), Instant::now(), replacement(70));
        let waiter = add(&mut replacements, 7, 1, now);
        replacements.set_name(7, || "before");
        replacements.swap(waiter, Rc::clone(&replacement), now).unwrap();
        assert_eq!(replacement.1.get(), "before");
        replacements.set_name(7, || "after");
        replacements.close();
        assert_eq!(
            (replacement.1.get(), Rc::strong_count(&replacement), replacements.table.get(7)),
            ("after", 1, None)
        );
    }

    #[test]
    fn nothing_is_admitted_while_the_warm_up_is_silent() {
        let (mut replacements, start) = (replacements(), Instant::now());
        let (late, later) = (start + 2 * WARM_UP_TIMEOUT, start + 4 * WARM_UP_TIMEOUT);
        let [first, second] = [1, 2].map(|it| add(&mut replacements, it.into(), it, start));
        assert!(
            replacements.admits(start + WARM_UP_TIMEOUT).is_ok()
                && replacements.admits(late).is_err()
        );
        replacements.swap(first, replacement(10), late).unwrap();
        assert!(replacements.admits(late).is_ok() && replacements.admits(later).is_err());
        assert!(replacements.give_up(second, late) && replacements.admits(later).is_ok());
    }

    #[test]
    fn nothing_is_admitted_past_the_tables_capacity() {
        let (mut replacements, now) = (replacements(), Instant::now());
        (1..=CAPACITY as u64).for_each(|pipeline| replacements.add(pipeline, Hash::default(), now));
        assert_eq!(replacements.admits(now), Err("too many are alive"));
        replacements.remove(1);
        assert_eq!(replacements.admits(now), Ok(()));
    }
}

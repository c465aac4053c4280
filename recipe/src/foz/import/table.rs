//! What has become of each entry so far.

use std::sync::Arc;

use super::{
    index::{Index, Slot},
    need_sets::NeedSet,
};
use crate::{Known, foz::container::Name};

/// All that an object's users need of it.
#[derive(Clone, Copy)]
pub struct Resolved {
    pub known: Known,
    /// Its own needs, and those of all that it refers to.
    pub needs: NeedSet,
    /// The longest chain of references from it.
    pub depth: u8,
}

/// A failure is the first cause, which all that depend on it share.
pub type Outcome = Result<Resolved, Arc<str>>;

const UNREAD: u32 = u32::MAX;
const WAITING: u32 = u32::MAX - 1;

pub struct Table {
    /// For each slot, an index into `outcomes` or one of the two marks above.
    states: Vec<u32>,
    outcomes: Vec<Outcome>,
}

pub enum Lookup {
    Settled(Outcome),
    /// This copy must be read before the answer is known.
    Wanted(Slot),
}

impl Table {
    pub fn new(slots: usize) -> Self {
        Self { states: vec![UNREAD; slots], outcomes: Vec::new() }
    }

    pub fn outcome(&self, slot: Slot) -> Option<&Outcome> {
        self.outcomes.get(self.states[slot as usize] as usize)
    }

    /// Marks an entry as waiting for what it refers to, so that a reference back to it is a cycle.
    pub fn wait(&mut self, slot: Slot) {
        self.states[slot as usize] = WAITING;
    }

    pub fn settle(&mut self, slot: Slot, outcome: Outcome) {
        self.states[slot as usize] = self.outcomes.len() as u32;
        self.outcomes.push(outcome);
    }

    /// What `name` means in `archive`: its first sound copy, or else what is wrong with the first.
    pub fn look_up(&self, index: &Index, name: Name, archive: u32) -> Lookup {
        let mut failure = None;
        for slot in index.copies(name, archive) {
            match self.outcome(slot) {
                Some(&Ok(resolved)) => return Lookup::Settled(Ok(resolved)),
                Some(Err(cause)) => failure = failure.or_else(|| Some(cause.clone())),
                None if self.states[slot as usize] == UNREAD => return Lookup::Wanted(slot),
                None => {
                    failure = failure.or_else(|| Some(format!("{name} depends on itself").into()))
                }
            }
        }
        Lookup::Settled(Err(failure.unwrap_or_else(|| format!("{name} is in no input").into())))
    }
}

//! The outcome of each entry that has been converted so far.

use std::sync::Arc;

use super::{
    index::{Index, Slot},
    need_sets::NeedSet,
};
use crate::{Known, foz::container::Name};

/// What must be known of a converted object to convert those that refer to it.
#[derive(Clone, Copy)]
pub struct Resolved {
    pub known: Known,
    /// Its own needs, and those of all that it refers to.
    pub needs: NeedSet,
    /// The longest chain of references from it.
    pub depth: u8,
}

/// A converted object, or the first cause of its failure, which all objects that depend on it
/// share.
pub type Outcome = Result<Resolved, Arc<str>>;

const UNREAD: u32 = u32::MAX;
const WAITING: u32 = u32::MAX - 1;

pub struct OutcomeTable {
    /// For each slot, an index into `outcomes`, or `UNREAD` or `WAITING`.
    states: Vec<u32>,
    outcomes: Vec<Outcome>,
}

pub enum Lookup {
    Settled(Outcome),
    /// This copy must be read before the answer is known.
    Wanted(Slot),
}

impl OutcomeTable {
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

    /// The outcome of `name` as seen from `archive`: that of its first sound copy, or else the
    /// failure of the first copy.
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

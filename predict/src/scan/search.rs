//! The state of a scan: what its threads share, and what each knows of its present file.

use std::{
    collections::HashSet,
    ops::ControlFlow,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use vkwarm_recipe::Hash;

use super::{Event, File, Problem};

pub struct Shared<'a> {
    pub on: &'a (dyn Fn(Event<'_>) -> ControlFlow<()> + Sync),
    pub seen: Mutex<HashSet<Hash>>,
    pub stopped: AtomicBool,
}

/// The search of one file.
pub struct Search<'a> {
    pub shared: &'a Shared<'a>,
    pub file: &'a File,
    pub window: &'a mut Vec<u8>,
    pub modules: u64,
    pub problem: Option<Problem>,
}

impl Search<'_> {
    pub fn note(&mut self, problem: Problem) {
        self.problem.get_or_insert(problem);
    }

    pub fn is_stopped(&self) -> bool {
        self.shared.stopped.load(Relaxed)
    }
}

impl Shared<'_> {
    pub fn report(&self, event: Event<'_>) {
        if (self.on)(event).is_break() {
            self.stopped.store(true, Relaxed);
        }
    }

    pub fn found(&self, file: &File, code: &[u8]) {
        let hash = Hash::of(code);
        let is_new = self.seen.lock().unwrap_or_else(PoisonError::into_inner).insert(hash);
        if is_new {
            self.report(Event::Shader { file, hash, code });
        }
    }
}

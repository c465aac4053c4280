//! When a warm-up beside a program makes a compile pass, and for which pipelines.
//!
//! A *full* pass compiles all that the cache lacks. An *urgent* pass compiles only the pipelines
//! that the program is running unoptimised, and interrupts a full one.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use vkwarm_recipe::Hash;

use crate::launch::program_state::ProgramState;

/// How long after a full pass new recordings are left to accumulate before another compiles them.
const RECORDING_BATCH_DELAY: Duration = Duration::from_secs(20);
/// How long after an urgent pass a full one may begin. Misses come in bursts, and each would
/// interrupt it again.
const MIN_PASS_INTERVAL: Duration = Duration::from_secs(2);

/// One compile pass, with the program's state at its start.
#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub state: ProgramState,
    /// The pipelines of an urgent pass, which the program runs unoptimised. It is empty for a full
    /// pass.
    pub only: BTreeSet<Hash>,
}

/// Decides which pass comes next, from the program's state and the earlier passes.
#[derive(Default)]
pub struct Passes {
    state: ProgramState,
    current: Option<Pass>,
    /// The awaited pipelines that an urgent pass has tried, whether or not they got a result.
    tried: BTreeSet<Hash>,
    /// The program's state at the start of the last full pass, and when that pass ended. `None` if
    /// it was interrupted.
    last_full: Option<(ProgramState, Instant)>,
    /// When the last urgent pass ended.
    last_urgent_end: Option<Instant>,
    /// Whether full passes are held back.
    is_held: bool,
}

impl Passes {
    /// Holds full passes back, or lets them go on. Urgent passes are never held, since a pipeline
    /// that stays unoptimised costs power in every frame.
    pub fn hold(&mut self, is_held: bool) {
        self.is_held = is_held;
    }

    /// Stores the program's latest state, and returns whether the present pass should be
    /// interrupted.
    pub fn update(&mut self, state: ProgramState) -> bool {
        self.tried.retain(|identity| state.awaited.contains(identity));
        self.state = state;
        self.current.as_ref().is_some_and(|pass| {
            pass.state.devices != self.state.devices
                || pass.only.is_empty()
                    && (self.is_held || !self.state.awaited.is_subset(&self.tried))
        })
    }

    /// The pass to make now, if any.
    pub fn begin(&mut self, now: Instant) -> Option<Pass> {
        let only = &self.state.awaited - &self.tried;
        let is_due = self.last_full.as_ref().is_none_or(|(then, ended)| {
            then.devices != self.state.devices
                || then.recorded != self.state.recorded && now - *ended >= RECORDING_BATCH_DELAY
        });
        let is_past_interval =
            self.last_urgent_end.is_none_or(|ended| now - ended >= MIN_PASS_INTERVAL);
        let is_wanted = !only.is_empty() || is_due && is_past_interval && !self.is_held;
        self.current = is_wanted.then(|| Pass { state: self.state.clone(), only });
        self.current.clone()
    }

    /// Records the end of the present pass. It `ran_through` unless it was interrupted.
    pub fn end(&mut self, ran_through: bool, now: Instant) {
        let Some(Pass { state, only }) = self.current.take() else { return };
        if only.is_empty() {
            self.last_full = ran_through.then_some((state, now));
        } else {
            self.last_urgent_end = Some(now);
            self.tried.extend(only.into_iter().filter(|_| ran_through));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hashes(numbers: &[u8]) -> BTreeSet<Hash> {
        numbers.iter().map(|&number| Hash([number; 16])).collect()
    }

    fn state(recorded: u64, awaited: &[u8]) -> ProgramState {
        ProgramState { recorded, awaited: hashes(awaited), ..ProgramState::default() }
    }

    #[test]
    fn a_hold_interrupts_a_full_pass_until_it_ends_and_lets_urgent_ones_through() {
        let (mut passes, now) = (Passes::default(), Instant::now());
        passes.begin(now);
        passes.hold(true);
        assert!(passes.update(state(0, &[])));
        passes.end(false, now);
        assert_eq!(passes.begin(now), None);
        passes.update(state(1, &[1]));
        assert_eq!(passes.begin(now).unwrap().only, hashes(&[1]));
        assert!(!passes.update(state(1, &[1])));
        passes.end(true, now);
        passes.hold(false);
        assert_eq!(passes.begin(now + MIN_PASS_INTERVAL).unwrap().only, hashes(&[]));
    }

    #[test]
    fn new_recordings_gather_before_the_next_full_pass() {
        let (mut passes, now) = (Passes::default(), Instant::now());
        assert!(passes.begin(now).is_some());
        passes.end(true, now);
        assert_eq!(passes.begin(now + RECORDING_BATCH_DELAY), None);
        passes.update(state(1, &[]));
        assert_eq!(passes.begin(now + RECORDING_BATCH_DELAY / 2), None);
        assert!(passes.begin(now + RECORDING_BATCH_DELAY).is_some());
    }

    #[test]
    fn awaited_pipelines_overtake_a_full_pass_but_not_each_other() {
        let (mut passes, now) = (Passes::default(), Instant::now());
        passes.begin(now);
        assert!(!passes.update(state(1, &[])) && passes.update(state(2, &[1])));
        passes.end(false, now);
        assert_eq!(passes.begin(now).unwrap().only, hashes(&[1]));
        assert!(!passes.update(state(3, &[1, 2])));
        passes.end(true, now);
        assert_eq!(passes.begin(now).unwrap().only, hashes(&[2]));
        passes.end(true, now);

        // Pipelines that got no result are still listed as awaited, and must not hold up the full
        // pass.
        assert_eq!(passes.begin(now), None);
        assert_eq!(passes.begin(now + MIN_PASS_INTERVAL).unwrap().only, hashes(&[]));
        assert!(!passes.update(state(3, &[1, 2])));
    }
}

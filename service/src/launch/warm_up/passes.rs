//! What a warm-up beside a program does next.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use vkwarm_recipe::Hash;

use crate::launch::program_state::ProgramState;

/// How long new recordings are left to gather before they are compiled for the next launch.
const GATHER: Duration = Duration::from_secs(20);
/// Misses come in bursts, and each would cut a whole pass short again.
const LULL: Duration = Duration::from_secs(2);

/// One pass, with what was known when it began.
#[derive(Clone, Debug, PartialEq)]
pub struct Errand {
    pub heard: ProgramState,
    /// If there are any, it is for these pipelines alone: the program runs them unoptimised.
    pub only: BTreeSet<Hash>,
}

#[derive(Default)]
pub struct Errands {
    heard: ProgramState,
    current: Option<Errand>,
    /// The awaited pipelines that have had their pass, whatever came of it.
    tried: BTreeSet<Hash>,
    /// What the last whole pass knew and when it ended, unless it was cut short.
    whole: Option<(ProgramState, Instant)>,
    hurried: Option<Instant>,
}

impl Errands {
    /// Takes note of what the program says, and tells whether the present pass should end.
    pub fn hear(&mut self, heard: ProgramState) -> bool {
        self.tried.retain(|identity| heard.awaited.contains(identity));
        self.heard = heard;
        self.current.as_ref().is_some_and(|errand| {
            errand.heard.devices != self.heard.devices
                || errand.only.is_empty() && !self.heard.awaited.is_subset(&self.tried)
        })
    }

    /// The pass to make now, if any.
    pub fn begin(&mut self, now: Instant) -> Option<Errand> {
        let only = &self.heard.awaited - &self.tried;
        let is_due = self.whole.as_ref().is_none_or(|(then, ended)| {
            then.devices != self.heard.devices
                || then.recorded != self.heard.recorded && now - *ended >= GATHER
        });
        let is_calm = self.hurried.is_none_or(|ended| now - ended >= LULL);
        let is_wanted = !only.is_empty() || is_due && is_calm;
        self.current = is_wanted.then(|| Errand { heard: self.heard.clone(), only });
        self.current.clone()
    }

    /// Takes note that the present pass is over.
    pub fn end(&mut self, ran_through: bool, now: Instant) {
        let Some(Errand { heard, only }) = self.current.take() else { return };
        if only.is_empty() {
            self.whole = ran_through.then_some((heard, now));
        } else {
            self.hurried = Some(now);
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

    fn heard(recorded: u64, awaited: &[u8]) -> ProgramState {
        ProgramState { recorded, awaited: hashes(awaited), ..ProgramState::default() }
    }

    #[test]
    fn new_recordings_gather_before_the_next_whole_pass() {
        let (mut errands, now) = (Errands::default(), Instant::now());
        assert!(errands.begin(now).is_some());
        errands.end(true, now);
        assert_eq!(errands.begin(now + GATHER), None);
        errands.hear(heard(1, &[]));
        assert_eq!(errands.begin(now + GATHER / 2), None);
        assert!(errands.begin(now + GATHER).is_some());
    }

    #[test]
    fn awaited_pipelines_overtake_a_whole_pass_but_not_each_other() {
        let (mut errands, now) = (Errands::default(), Instant::now());
        errands.begin(now);
        assert!(!errands.hear(heard(1, &[])) && errands.hear(heard(2, &[1])));
        errands.end(false, now);
        assert_eq!(errands.begin(now).unwrap().only, hashes(&[1]));
        assert!(!errands.hear(heard(3, &[1, 2])));
        errands.end(true, now);
        assert_eq!(errands.begin(now).unwrap().only, hashes(&[2]));
        errands.end(true, now);

        // Those that got no result are still listed, and must not keep the rest from its turn.
        assert_eq!(errands.begin(now), None);
        assert_eq!(errands.begin(now + LULL).unwrap().only, hashes(&[]));
        assert!(!errands.hear(heard(3, &[1, 2])));
    }
}

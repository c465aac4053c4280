//! Estimating how long a process has waited for a CPU, which Windows does not count.
//!
//! A process is taken to have waited while every CPU was busy and it did not run. One that has not
//! run for a while is blocked instead, since Windows gives each waiting thread a turn after about
//! four seconds.

use std::time::{Duration, Instant};

/// After this long without CPU time, a process counts as blocked.
const BLOCKED_TIMEOUT: Duration = Duration::from_secs(6);

/// The CPU times at one moment.
#[derive(Clone, Copy)]
pub struct Sample {
    pub at: Instant,
    /// The time that the process's threads have run.
    pub process: Duration,
    /// The time that all of the machine's CPUs have been idle.
    pub idle: Duration,
}

/// The waiting of one process so far.
pub struct Starvation {
    last: Sample,
    last_ran: Instant,
    total: Duration,
}

impl Starvation {
    pub fn new(first: Sample) -> Self {
        Self { last: first, last_ran: first.at, total: Duration::ZERO }
    }

    /// Adds the time since the last sample, and returns the total.
    pub fn update(&mut self, now: Sample) -> Duration {
        let before = std::mem::replace(&mut self.last, now);
        let ran = now.process.saturating_sub(before.process);
        if !ran.is_zero() {
            self.last_ran = now.at;
        }
        if now.at - self.last_ran < BLOCKED_TIMEOUT {
            let could_have_run = ran + now.idle.saturating_sub(before.idle);
            self.total += (now.at - before.at).saturating_sub(could_have_run);
        }
        self.total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_process_that_still_runs_on_a_busy_machine_is_starved() {
        let start = Instant::now();
        let after_20_seconds = |ran: u64, idle: u64| {
            let sample = |second| Sample {
                at: start + Duration::from_secs(second),
                process: Duration::from_millis(ran * second),
                idle: Duration::from_millis(idle * second),
            };
            let mut starvation = Starvation::new(sample(0));
            (1..=20).map(|second| starvation.update(sample(second))).max().unwrap().as_secs()
        };
        assert_eq!(after_20_seconds(100, 0), 18);
        assert_eq!([after_20_seconds(1000, 0), after_20_seconds(0, 1000)], [0, 0]);
        assert!(after_20_seconds(0, 0) < BLOCKED_TIMEOUT.as_secs());
    }
}

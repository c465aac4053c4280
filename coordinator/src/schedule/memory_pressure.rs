//! What the scheduler remembers for [keeping the memory limit](super::memory).

/// What a run has learned of its workers' memory.
#[derive(Debug, Default)]
pub struct Pressure {
    /// What the latest worker held when it was ready.
    pub baseline: u64,
    /// How many items may run at once, since the limit was broken.
    pub throttle: Option<usize>,
    /// How many items have settled since the throttle last moved.
    pub calm: usize,
}

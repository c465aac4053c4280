//! What the scheduler remembers for [keeping the memory limit](super::memory).

/// What a run has learned of its workers' memory.
#[derive(Debug, Default)]
pub struct MemoryPressure {
    /// The bytes that the latest worker held when it became ready.
    pub baseline: u64,
    /// How many items may run at once after the limit was broken. `None` while there is no such
    /// cap.
    pub throttle: Option<usize>,
    /// How many items have completed since the throttle last changed.
    pub completed_since_change: usize,
}

//! The new pipelines whose records are in a part's buffer, and not yet in its file.

use std::collections::VecDeque;

use vkwarm_recipe::Hash;

/// Each pipeline, with the size that the file must reach to hold its records, in that order.
#[derive(Default)]
pub struct Unwritten(VecDeque<(u64, Hash)>);

impl Unwritten {
    pub fn push(&mut self, identity: Hash, end: u64) {
        self.0.push_back((end, identity));
    }

    /// Removes and returns the pipelines that a file of `size` bytes holds.
    pub fn take_written(&mut self, size: u64) -> Vec<Hash> {
        let written = self.0.partition_point(|&(end, _)| end <= size);
        self.0.drain(..written).map(|(_, identity)| identity).collect()
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }
}

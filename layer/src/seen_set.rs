//! A set of hashes in fixed memory. It may forget a hash, but does not report one that it never
//! had.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use vkwarm_recipe::Hash;

const WAYS: usize = 4;
const BUCKETS: usize = 1 << 14;

/// Holds up to 65,536 hashes in 512 KiB. Any thread may use it, and none waits.
pub struct SeenSet(Box<[AtomicU64]>);

impl Default for SeenSet {
    fn default() -> Self {
        Self((0..BUCKETS * WAYS).map(|_| AtomicU64::new(0)).collect())
    }
}

impl SeenSet {
    /// The slots that may hold `hash`, and the value that stands for it there, which is never 0.
    fn slots_and_tag(&self, hash: Hash) -> (&[AtomicU64], u64) {
        let bits = u128::from_le_bytes(hash.0);
        let start = (bits as usize % BUCKETS) * WAYS;
        (&self.0[start..start + WAYS], (bits >> 64) as u64 | 1)
    }

    /// Has the system map the set's memory now. Otherwise the first use of each page takes two page
    /// faults, which is longer than serving a pipeline.
    pub fn map_pages(&self) {
        for slot in self.0.iter().step_by(4096 / size_of::<AtomicU64>()) {
            let _ = slot.compare_exchange(0, 0, Relaxed, Relaxed);
        }
    }

    pub fn contains(&self, hash: Hash) -> bool {
        let (slots, tag) = self.slots_and_tag(hash);
        slots.iter().any(|slot| slot.load(Relaxed) == tag)
    }

    pub fn insert(&self, hash: Hash) {
        let (slots, tag) = self.slots_and_tag(hash);
        let free = slots.iter().find(|slot| [0, tag].contains(&slot.load(Relaxed)));
        free.unwrap_or(&slots[(tag >> 1) as usize % WAYS]).store(tag, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_a_games_worth_and_invents_nothing_when_overfull() {
        let (set, hash) = (SeenSet::default(), |n: u32| Hash::of(&n.to_le_bytes()));
        (0..10_000).for_each(|n| set.insert(hash(n)));
        assert!((0..10_000).filter(|&n| set.contains(hash(n))).count() > 9_950);
        (10_000..100_000).for_each(|n| set.insert(hash(n)));
        assert!(set.contains(hash(99_999)));
        assert!(!(100_000..200_000).any(|n| set.contains(hash(n))));
    }
}

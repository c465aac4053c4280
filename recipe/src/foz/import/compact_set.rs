//! A set of hashes in little more than their own 16 bytes each. A hash table of a million takes
//! twice that, and three times while it grows.

use std::collections::HashSet;

use crate::Hash;

/// `recent` is moved into `sorted` once it has this many hashes, and a sixteenth of their number.
const MIN_MOVED: usize = if cfg!(test) { 8 } else { 50_000 };

#[derive(Default)]
pub struct CompactSet {
    sorted: Vec<Hash>,
    recent: HashSet<Hash>,
}

impl CompactSet {
    /// Adds `hash`, and says whether it is new.
    pub fn insert(&mut self, hash: Hash) -> bool {
        let is_new = self.sorted.binary_search(&hash).is_err() && self.recent.insert(hash);
        if self.recent.len() >= MIN_MOVED.max(self.sorted.len() / 16) {
            self.move_recent();
        }
        is_new
    }

    /// Merges from the back, so that it needs no second buffer.
    fn move_recent(&mut self) {
        let mut moved = Vec::from_iter(self.recent.drain());
        moved.sort_unstable();
        let mut end = self.sorted.len();
        self.sorted.extend(&moved);
        for (before, &hash) in moved.iter().enumerate().rev() {
            let place = self.sorted[..end].partition_point(|it| *it < hash);
            self.sorted.copy_within(place..end, place + before + 1);
            self.sorted[place + before] = hash;
            end = place;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_answers_as_a_hash_set_does() {
        let (mut ours, mut plain) = (CompactSet::default(), HashSet::new());
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let hash = Hash::of_value(&random.u32(..1000));
            assert_eq!(ours.insert(hash), plain.insert(hash));
        }
        assert!(ours.sorted.len() > 800);
    }
}

//! A map that keeps only what was used recently.

use std::{collections::HashMap, mem};

use vkwarm_recipe::Hash;

/// A map in two halves. New and used entries go into the young half. When that is full it becomes
/// the old half, and the entries of the previous old half are evicted.
pub struct RecentMap<T> {
    young: Half<T>,
    old: Half<T>,
    young_weight: usize,
    half_limit: usize,
}

/// Values and their weights.
type Half<T> = HashMap<Hash, (T, usize)>;

impl<T: Clone> RecentMap<T> {
    /// A map whose entries weigh about `limit` at most.
    pub fn new(limit: usize) -> Self {
        Self { young: Half::new(), old: Half::new(), young_weight: 0, half_limit: limit / 2 }
    }

    /// The entry for `key`. A new one weighs nothing until it is [`put`](Self::put).
    pub fn get_or(&mut self, key: Hash, new: impl FnOnce() -> T) -> T {
        let entry = self.young.entry(key).or_insert_with(|| {
            let entry = self.old.remove(&key).unwrap_or_else(|| (new(), 0));
            self.young_weight += entry.1;
            entry
        });
        entry.0.clone()
    }

    /// Sets an entry. Returns the evicted entries, so that they can be dropped outside a lock.
    #[must_use]
    pub fn put(&mut self, key: Hash, value: T, weight: usize) -> impl Sized + use<T> {
        let replaced = self.remove(key);
        let mut evicted = Half::new();
        if self.young_weight + weight > self.half_limit {
            evicted = mem::replace(&mut self.old, mem::take(&mut self.young));
            self.young_weight = 0;
        }
        self.young.insert(key, (value, weight));
        self.young_weight += weight;
        (replaced, evicted)
    }

    pub fn remove(&mut self, key: Hash) -> Option<T> {
        let young = self.young.remove(&key).inspect(|(_, weight)| self.young_weight -= weight);
        young.or_else(|| self.old.remove(&key)).map(|(value, _)| value)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn it_stays_within_its_limit_and_keeps_what_is_in_use() {
        let (favourite, others) = (Arc::new("favourite"), Arc::new("other"));
        let mut recent = RecentMap::new(100);
        drop(recent.put(Hash::default(), favourite.clone(), 10));
        for number in 0..1000 {
            drop(recent.put(Hash::of_value(&number), others.clone(), 10));
            assert_eq!(recent.get_or(Hash::default(), || others.clone()), favourite);
            assert!(Arc::strong_count(&others) <= 10);
        }
    }
}

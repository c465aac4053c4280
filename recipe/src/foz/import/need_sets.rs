//! Sets of needs, each stored once, so that an object remembers its own in four bytes.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NeedSet(u32);

#[derive(Default)]
pub struct NeedSets {
    names: Vec<String>,
    name_numbers: HashMap<String, u32>,
    sets: Vec<Arc<[u32]>>,
    set_numbers: HashMap<Arc<[u32]>, NeedSet>,
}

impl NeedSets {
    pub fn union(&mut self, names: BTreeSet<String>, sets: &[NeedSet]) -> NeedSet {
        let mut members: Vec<u32> = names.into_iter().map(|name| self.number(name)).collect();
        members.extend(sets.iter().flat_map(|set| &*self.sets[set.0 as usize]));
        members.sort_unstable();
        members.dedup();
        if let Some(&set) = self.set_numbers.get(&members[..]) {
            return set;
        }
        let (set, members) = (NeedSet(self.sets.len() as u32), Arc::<[u32]>::from(members));
        self.sets.push(members.clone());
        self.set_numbers.insert(members, set);
        set
    }

    pub fn names(&self, set: NeedSet) -> impl Iterator<Item = &String> {
        self.sets[set.0 as usize].iter().map(|&name| &self.names[name as usize])
    }

    fn number(&mut self, name: String) -> u32 {
        *self.name_numbers.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        })
    }
}

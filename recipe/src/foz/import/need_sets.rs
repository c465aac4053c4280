//! Sets of needs, each stored once, so that an object remembers its own in four bytes.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use crate::{Hash, Object, canonical_bytes::Head};

const MAX_STATES: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, std::hash::Hash)]
pub struct NeedSet(u32);

#[derive(Default)]
pub struct NeedSets {
    names: Vec<String>,
    name_numbers: HashMap<String, u32>,
    sets: Vec<Arc<[u32]>>,
    set_numbers: HashMap<Arc<[u32]>, NeedSet>,
    /// The needs of each state that has been met. Many pipelines differ only in their shaders.
    by_state: HashMap<State, NeedSet>,
}

/// The kind of a create-info and the hash of its body. Its own needs depend on nothing else, and in
/// particular not on the objects that it refers to.
#[derive(Clone, Copy, PartialEq, Eq, std::hash::Hash)]
pub struct State(u8, Hash);

impl State {
    pub fn of(object: &Object) -> Option<Self> {
        Some(Self(object.kind as u8, Hash::of(Head::read(object).ok()?.body.0)))
    }
}

impl NeedSets {
    pub fn of_state(&self, state: State) -> Option<NeedSet> {
        self.by_state.get(&state).copied()
    }

    /// The set of `names`, which is remembered for `state`.
    pub fn add(&mut self, state: Option<State>, names: BTreeSet<String>) -> NeedSet {
        let members = names.into_iter().map(|name| self.number(name)).collect();
        let set = self.set_of(members);
        if self.by_state.len() < MAX_STATES {
            self.by_state.extend(state.map(|state| (state, set)));
        }
        set
    }

    pub fn union(&mut self, sets: &[NeedSet]) -> NeedSet {
        self.set_of(sets.iter().flat_map(|set| &*self.sets[set.0 as usize]).copied().collect())
    }

    fn set_of(&mut self, mut members: Vec<u32>) -> NeedSet {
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

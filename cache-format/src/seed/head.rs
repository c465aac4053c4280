//! A seed's first block: its programs, and the profiles and generations that usages refer to.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    marker::PhantomData,
    path::Path,
};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, SeqAccess, Visitor},
};
use vkwarm_recipe::{Hash, Profile};

use super::{Result, SeedError, error::within, limits::MAX_LISTED, scrub};
use crate::{Generation, values};

/// What a seed was recorded from.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Program {
    /// The program's name.
    pub name: String,
    /// Its version, if that is known.
    pub version: Option<String>,
}

/// The contents of a seed's first block. Every value has been scrubbed, and is filed under the id
/// that it has after scrubbing.
#[derive(Default)]
pub struct Head {
    pub programs: BTreeSet<Program>,
    pub profiles: BTreeMap<Hash, Profile>,
    pub generations: BTreeMap<Hash, Generation>,
}

/// The ids of a stored head's profiles and generations, in their stored order.
pub struct Ids {
    pub profiles: Vec<Hash>,
    pub generations: Vec<Hash>,
}

impl Head {
    pub fn add_program(&mut self, program: &Program) {
        let version = program.version.as_deref().map(scrub::name);
        self.programs.insert(Program { name: scrub::name(&program.name), version });
    }

    pub fn add_profile(&mut self, profile: Profile) -> Hash {
        let mut profile = scrub::profile(profile);
        let (id, mut needs) = (profile.id(), std::mem::take(&mut profile.needs));
        self.profiles.entry(id).or_insert(profile).needs.append(&mut needs);
        id
    }

    pub fn add_generation(&mut self, generation: Generation) -> Hash {
        let generation = scrub::generation(generation);
        let id = generation.id();
        self.generations.insert(id, generation);
        id
    }

    pub fn encode(&self, path: &Path) -> Result<(Vec<u8>, Ids)> {
        let most = self.programs.len().max(self.profiles.len()).max(self.generations.len());
        within(path, "its number of programs, profiles or generations", most as u64, MAX_LISTED)?;
        let (profile_ids, profiles): (_, Vec<_>) =
            self.profiles.iter().map(|(id, it)| (*id, it)).unzip();
        let (generation_ids, generations): (_, Vec<_>) =
            self.generations.iter().map(|(id, it)| (*id, it)).unzip();
        let ids = Ids { profiles: profile_ids, generations: generation_ids };
        Ok((values::encode(&(&self.programs, profiles, generations)), ids))
    }

    pub fn decode(bytes: &[u8], path: &Path) -> Result<(Self, Ids)> {
        let (programs, profiles, generations): (List<Program>, List<Profile>, List<Generation>) =
            postcard::from_bytes(bytes)
                .map_err(|_| SeedError::damaged(path, "its head does not parse"))?;
        let mut head = Self::default();
        programs.0.iter().for_each(|program| head.add_program(program));
        let profiles = profiles.0.into_iter().map(|it| head.add_profile(it)).collect();
        let generations = generations.0.into_iter().map(|it| head.add_generation(it)).collect();
        Ok((head, Ids { profiles, generations }))
    }
}

/// A list whose decoding fails past `MAX_LISTED` elements. The limit on bytes is not enough,
/// because an empty profile is far larger in memory than in the file.
struct List<T>(Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_seq(ListVisitor(PhantomData))
    }
}

struct ListVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ListVisitor<T> {
    type Value = List<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "at most {MAX_LISTED} elements")
    }

    fn visit_seq<A: SeqAccess<'de>>(
        self,
        mut elements: A,
    ) -> std::result::Result<List<T>, A::Error> {
        let mut list = Vec::new();
        while let Some(element) = elements.next_element()? {
            if list.len() as u64 == MAX_LISTED {
                return Err(de::Error::invalid_length(list.len() + 1, &self));
            }
            list.push(element);
        }
        Ok(List(list))
    }
}

//! Which application made each pipeline, and when it was last used.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::index::Entry;
use crate::{
    Hash, Profile,
    foz::container::{Name, Tag},
};

/// An application's name, and the archive in which that name was met.
type Mention = (u64, u32);

/// Something known about a pipeline. Archives have millions, so the name is unpacked to save room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fact<T> {
    tag: Tag,
    hash: u64,
    value: T,
    is_new: bool,
}

impl<T> Fact<T> {
    fn name(&self) -> Name {
        Name { tag: self.tag, hash: self.hash }
    }
}

#[derive(Default)]
pub struct History {
    profiles: HashMap<Hash, Profile>,
    applications: BTreeMap<Mention, Hash>,
    by_archive: HashMap<u32, BTreeSet<Hash>>,
    mentions: Vec<Mention>,
    /// Each value is an index into `mentions`.
    links: Vec<Fact<u32>>,
    last_uses: Vec<Fact<u64>>,
    merged_last_uses: usize,
}

impl History {
    pub fn add_application(&mut self, entry: &Entry, profile: Profile) {
        let id = profile.id();
        self.profiles.insert(id, profile);
        self.applications.entry((entry.name().hash, entry.archive)).or_insert(id);
        self.by_archive.entry(entry.archive).or_default().insert(id);
    }

    pub fn add_link(&mut self, entry: &Entry, application: u64, Name { tag, hash }: Name) {
        let mention = (application, entry.archive);
        // Links come in long runs from one application.
        if self.mentions.last() != Some(&mention) {
            self.mentions.push(mention);
        }
        let value = self.mentions.len() as u32 - 1;
        self.links.push(Fact { tag, hash, value, is_new: entry.is_new });
    }

    pub fn add_last_use(&mut self, entry: &Entry, seconds: u64) {
        let Name { tag, hash } = entry.name();
        self.last_uses.push(Fact { tag, hash, value: seconds, is_new: entry.is_new });
    }

    /// Each launch leaves a sidecar that repeats most of the last one.
    pub fn end_archive(&mut self) {
        if self.last_uses.len() > 2 * self.merged_last_uses {
            self.merge_last_uses();
        }
    }

    /// To be called between the last addition and the first question.
    pub fn sort(&mut self) {
        self.merge_last_uses();
        self.links.sort_unstable();
    }

    /// The profile with this id, which [`Self::makers`] gave.
    pub fn profile(&self, id: Hash) -> Profile {
        self.profiles.get(&id).cloned().unwrap_or_default()
    }

    pub fn last_use(&self, name: Name) -> u64 {
        about(&self.last_uses, name).next().map_or(0, |fact| fact.value)
    }

    /// Whether something new is known about a pipeline that was imported before.
    pub fn has_news(&self, name: Name) -> bool {
        about(&self.links, name).any(|fact| fact.is_new)
            || about(&self.last_uses, name).any(|fact| fact.is_new)
    }

    /// The ids of the profiles that made `pipeline`. `named` is the application in its payload.
    pub fn makers(&self, pipeline: &Entry, named: Option<u64>) -> BTreeSet<Hash> {
        let links = about(&self.links, pipeline.name()).map(|it| self.mentions[it.value as usize]);
        let (mut makers, mut linked_here) = (BTreeSet::new(), false);
        for mention in links.chain(named.map(|application| (application, pipeline.archive))) {
            if let Some(id) = self.application(mention) {
                makers.insert(id);
                linked_here |= mention.1 == pipeline.archive;
            }
        }
        if !linked_here {
            makers.extend(
                self.by_archive
                    .get(&pipeline.archive)
                    .filter(|it| it.len() == 1)
                    .into_iter()
                    .flatten(),
            );
        }
        if makers.is_empty() {
            let only = self.profiles.keys().next().filter(|_| self.profiles.len() == 1);
            makers.insert(only.copied().unwrap_or_else(|| Profile::default().id()));
        }
        makers
    }

    fn application(&self, mention @ (name, _): Mention) -> Option<Hash> {
        let elsewhere = || Some(self.applications.range((name, 0)..=(name, u32::MAX)).next()?.1);
        self.applications.get(&mention).or_else(elsewhere).copied()
    }

    fn merge_last_uses(&mut self) {
        self.last_uses.sort_unstable();
        self.last_uses.dedup_by(|later, kept| {
            let same = later.name() == kept.name();
            if same {
                *kept = *later;
            }
            same
        });
        self.merged_last_uses = self.last_uses.len();
    }
}

fn about<T>(facts: &[Fact<T>], name: Name) -> impl Iterator<Item = &Fact<T>> {
    let start = facts.partition_point(|fact| fact.name() < name);
    facts[start..].iter().take_while(move |fact| fact.name() == name)
}

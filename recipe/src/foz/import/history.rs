//! Which application made each pipeline, and when it was last used.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::index::Entry;
use crate::{
    Hash, Profile,
    foz::{
        Archive, application,
        container::{Name, Tag},
    },
};

/// An application's name, and the archive in which that name was met.
type Mention = (u64, u32);

/// A link or a time of last use, with the name of its pipeline. Archives have millions of these, so
/// the name's two fields are held separately, which saves padding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PipelineFact<T> {
    tag: Tag,
    hash: u64,
    value: T,
    is_new: bool,
}

impl<T> PipelineFact<T> {
    fn name(&self) -> Name {
        Name { tag: self.tag, hash: self.hash }
    }
}

#[derive(Default)]
pub struct History {
    profiles: HashMap<Hash, Profile>,
    applications: BTreeMap<Mention, Hash>,
    by_archive: HashMap<u32, BTreeSet<Hash>>,
    /// For each archive, the profiles to assume for pipelines that no link or payload ties to an
    /// application.
    guessed: Vec<BTreeSet<Hash>>,
    mentions: Vec<Mention>,
    /// The links from pipelines to applications. Each value is an index into `mentions`.
    links: Vec<PipelineFact<u32>>,
    last_uses: Vec<PipelineFact<u64>>,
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
        // Links come in long runs from one application, which share one element of `mentions`.
        if self.mentions.last() != Some(&mention) {
            self.mentions.push(mention);
        }
        let value = self.mentions.len() as u32 - 1;
        self.links.push(PipelineFact { tag, hash, value, is_new: entry.is_new });
    }

    pub fn add_last_use(&mut self, entry: &Entry, seconds: u64) {
        let Name { tag, hash } = entry.name();
        self.last_uses.push(PipelineFact { tag, hash, value: seconds, is_new: entry.is_new });
    }

    /// Drops repeated times of last use once they have doubled the list. Each launch leaves a
    /// sidecar that repeats most of the previous one.
    pub fn end_archive(&mut self) {
        if self.last_uses.len() > 2 * self.merged_last_uses {
            self.merge_last_uses();
        }
    }

    /// Sorts the links and times of use. Call it after the last addition and before the first
    /// lookup.
    pub fn sort(&mut self) {
        self.merge_last_uses();
        self.links.sort_unstable();
    }

    /// Chooses for each archive the profiles of pipelines with no known application. Call it after
    /// [`Self::sort`]. It tries in turn the archive's own applications, the one in its file name,
    /// those of its folder, and those of all archives.
    pub fn guess_profiles(&mut self, archives: &[Archive]) {
        let has_earlier_import = archives.iter().any(|archive| archive.imported_until > 0);
        let choose = |ids: &BTreeSet<Hash>| {
            let chosen = application::likely_profiles(ids.iter().map(|id| &self.profiles[id]));
            if chosen.is_empty() { [Profile::default().id()].into() } else { chosen }
        };
        let mut by_folder = HashMap::<_, BTreeSet<Hash>>::new();
        for (&archive, ids) in &self.by_archive {
            by_folder.entry(archives[archive as usize].path.parent()).or_default().extend(ids);
        }
        let by_folder: HashMap<_, _> = by_folder.iter().map(|it| (it.0, choose(it.1))).collect();
        let of_all = choose(&self.profiles.keys().copied().collect());
        let guess = |(number, archive): (u32, &Archive)| {
            let named = || self.application((application::hash_in_name(&archive.path)?, number));
            (self.by_archive.get(&number).map(choose))
                .or_else(|| Some([named()?].into()))
                .unwrap_or_else(|| by_folder.get(&archive.path.parent()).unwrap_or(&of_all).clone())
        };
        self.guessed = (0..).zip(archives).map(guess).collect();
        // Where every pipeline gets the same profile with or without its links, links only say which
        // pipelines of an earlier import have news.
        let all = BTreeSet::from_iter(self.profiles.keys().copied());
        if all.len() == 1 && self.guessed.iter().all(|guessed| *guessed == all) {
            self.links.retain(|link| link.is_new && has_earlier_import);
            self.links.shrink_to_fit();
        }
    }

    /// The profile with this id, which [`Self::profiles_of`] gave.
    pub fn profile(&self, id: Hash) -> Profile {
        self.profiles.get(&id).cloned().unwrap_or_default()
    }

    pub fn last_use(&self, name: Name) -> u64 {
        facts_about(&self.last_uses, name).next().map_or(0, |fact| fact.value)
    }

    /// Whether something new is known about a pipeline that was imported before.
    pub fn has_new_facts(&self, name: Name) -> bool {
        facts_about(&self.links, name).any(|fact| fact.is_new)
            || facts_about(&self.last_uses, name).any(|fact| fact.is_new)
    }

    /// The ids of the profiles that made `pipeline`. `named` is the application in its payload.
    pub fn profiles_of(&self, pipeline: &Entry, named: Option<u64>) -> BTreeSet<Hash> {
        let links =
            facts_about(&self.links, pipeline.name()).map(|it| self.mentions[it.value as usize]);
        let (mut ids, mut linked_here) = (BTreeSet::new(), false);
        for mention in links.chain(named.map(|application| (application, pipeline.archive))) {
            if let Some(id) = self.application(mention) {
                ids.insert(id);
                linked_here |= mention.1 == pipeline.archive;
            }
        }
        if !linked_here {
            ids.extend(
                self.by_archive
                    .get(&pipeline.archive)
                    .filter(|it| it.len() == 1)
                    .into_iter()
                    .flatten(),
            );
        }
        if ids.is_empty() {
            ids.clone_from(&self.guessed[pipeline.archive as usize]);
        }
        ids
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

fn facts_about<T>(facts: &[PipelineFact<T>], name: Name) -> impl Iterator<Item = &PipelineFact<T>> {
    let start = facts.partition_point(|fact| fact.name() < name);
    facts[start..].iter().take_while(move |fact| fact.name() == name)
}

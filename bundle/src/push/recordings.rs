//! A cache's recordings as entries. They go by way of a seed, which leaves out all that must not
//! be told of their maker.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
};

use tempfile::TempDir;
use vkwarm_cache_format::{
    self as cache, Record, Snapshot, Usage,
    seed::{self, Contents, Program, Seed},
};
use vkwarm_recipe::{Hash, Profile};

use super::{Source, packer::Packer, reuse::Inventory};
use crate::{
    Error, Remote, Result,
    format::{Digest, digest, encode, marks::Mark, pack::Head},
};

pub struct Recordings {
    seed: Seed,
    _folder: TempDir,
}

impl Recordings {
    pub fn of(snapshot: &Snapshot, code: bool) -> Result<Self> {
        let folder = TempDir::with_prefix("vkwarm-").map_err(Error::file(env::temp_dir()))?;
        let path = folder.path().join("seed");
        seed::export(snapshot, &Program::default(), Contents { code, derived: true }, &path)?;
        Ok(Self { seed: Seed::open(path)?, _folder: folder })
    }

    fn each(&self, mut visit: impl FnMut(Hash, &Digest, &Head, &[u8]) -> Result<()>) -> Result<()> {
        let (mut records, mut ageless) = (self.seed.records().peekable(), BTreeMap::new());
        while let Some(record) = records.next() {
            let (subject, head, bytes) = match record? {
                Record::Profile(known) => {
                    ageless.insert(known.profile.id(), without_version(&known.profile));
                    (known.profile.id(), Head::Profile(known.profile.into()), Vec::new())
                }
                Record::Generation(generation) => {
                    (generation.id(), Head::Generation(generation), Vec::new())
                }
                Record::Object(object) => {
                    let usage = match records.next_if(|it| matches!(it, Ok(Record::Usage { .. }))) {
                        Some(Ok(Record::Usage { usage, .. })) => Some(usage),
                        _ => None,
                    };
                    let (kind, size) = (object.kind, object.bytes.len() as u32);
                    (object.hash(), Head::Object { kind, size, usage }, object.bytes)
                }
                _ => continue,
            };
            visit(subject, &digest_of(&head, &bytes, &ageless), &head, &bytes)?;
        }
        Ok(())
    }
}

fn without_version(profile: &Profile) -> Hash {
    let mut profile = profile.clone();
    profile.application.version = 0;
    profile.id()
}

/// Every update changes the program's version, the counts and the order of first use. They are
/// left out, so a pipeline keeps those that it was first published with.
fn digest_of(head: &Head, bytes: &[u8], ageless: &BTreeMap<Hash, Hash>) -> Digest {
    let Head::Object { kind, usage, .. } = head else { return digest(&encode(head)) };
    let essence = |usage: &Usage| {
        let profiles: BTreeSet<_> = usage.profiles.iter().map(|id| ageless.get(id)).collect();
        (usage.source == cache::Source::Derived, profiles)
    };
    digest(&encode(&(digest(bytes), kind, usage.as_ref().map(essence))))
}

impl Source for Recordings {
    fn inventory(&self, remote: &Remote) -> Result<Inventory> {
        let mut inventory = Inventory::default();
        self.each(|subject, digest, head, _| {
            inventory.add(subject, digest, matches!(head, Head::Object { usage: Some(_), .. }));
            remote.check_in()
        })?;
        Ok(inventory)
    }

    fn pack(&self, kept: &[bool], packer: &mut Packer) -> Result<()> {
        let mut kept = kept.iter();
        self.each(|subject, digest, head, bytes| match kept.next() {
            Some(true) => Ok(()),
            _ => packer.add(Mark::new(subject, digest), head, bytes),
        })
    }
}

//! A cache's recordings as a bundle's entries. They are exported to a temporary seed first, which
//! scrubs what could identify their maker.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
};

use vkwarm_cache_format::{
    self as cache, Record, Snapshot, Usage,
    seed::{self, Contents, Program, Seed},
};
use vkwarm_platform::temporary::TemporaryFolder;
use vkwarm_recipe::{Hash, Profile};

use super::{packer::Packer, reuse::Inventory, section_source::SectionSource};
use crate::{
    Error, Remote, Result,
    format::{Digest, digest, encode, marks::Mark, pack::Head},
};

pub struct Recordings {
    seed: Seed,
    _folder: TemporaryFolder,
}

impl Recordings {
    pub fn of(snapshot: &Snapshot, code: bool) -> Result<Self> {
        let folder =
            TemporaryFolder::new_in(&env::temp_dir()).map_err(Error::file(env::temp_dir()))?;
        let path = folder.path().join("seed");
        let contents = Contents { code, derived: true };
        let exported = seed::export(snapshot, &Program::default(), contents, &path)?;
        if exported.damaged > 0 {
            return Err(Error::DamagedRecordings(exported.damaged));
        }
        Ok(Self { seed: Seed::open(path)?, _folder: folder })
    }

    fn each(&self, mut visit: impl FnMut(Hash, &Digest, &Head, &[u8]) -> Result<()>) -> Result<()> {
        let (mut records, mut versionless_ids) = (self.seed.records().peekable(), BTreeMap::new());
        while let Some(record) = records.next() {
            let (subject, head, bytes) = match record? {
                Record::Profile(known) => {
                    versionless_ids.insert(known.profile.id(), without_version(&known.profile));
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
            visit(subject, &digest_of(&head, &bytes, &versionless_ids), &head, &bytes)?;
        }
        Ok(())
    }
}

fn without_version(profile: &Profile) -> Hash {
    let mut profile = profile.clone();
    profile.application.version = 0;
    profile.id()
}

/// The digest by which a push tells whether an entry has changed. It leaves out the program's
/// version, the counts and the order of first use, which every update of the program changes. So a
/// pipeline keeps those that it was first published with.
fn digest_of(head: &Head, bytes: &[u8], versionless_ids: &BTreeMap<Hash, Hash>) -> Digest {
    let Head::Object { kind, usage, .. } = head else { return digest(&encode(head)) };
    let stable_part = |usage: &Usage| {
        let profiles: BTreeSet<_> =
            usage.profiles.iter().map(|id| versionless_ids.get(id)).collect();
        (usage.source == cache::Source::Derived, profiles)
    };
    digest(&encode(&(digest(bytes), kind, usage.as_ref().map(stable_part))))
}

impl SectionSource for Recordings {
    fn inventory(&self, remote: &Remote) -> Result<Inventory> {
        let mut inventory = Inventory::default();
        self.each(|subject, digest, head, _| {
            inventory.add(subject, digest, matches!(head, Head::Object { usage: Some(_), .. }));
            remote.poll_watcher()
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

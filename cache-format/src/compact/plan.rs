//! Choosing the records that a compaction keeps, in eight bytes of memory for each.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use vkwarm_recipe::Hash;

use super::{Compaction, Policy, unneeded_objects::unneeded_objects};
use crate::{
    KnownVariant, Result,
    file::{Entry, Key, Scanner, Table, frame::HEAD_SIZE, header::START},
    index,
    read::View,
    values::{
        self, dictionary,
        outcome::{COMPILED, Stored},
    },
};

/// The size of an outcome with no detail.
const EVICTED_SIZE: usize = HEAD_SIZE + 32;

/// What a compaction writes to its new file.
#[derive(Default)]
pub struct Plan {
    /// The offsets of the records to copy, in order.
    pub kept: Vec<u64>,
    /// The offsets of the kept records that are results to evict, in order.
    pub evicted: Vec<u64>,
    /// The stamp and bytes of each dictionary to keep, by id. Dictionaries are not in `kept`,
    /// because their two copies are written at the two ends of the new file.
    pub dictionaries: BTreeMap<Hash, (Hash, Vec<u8>)>,
    /// The stamps that have a variant left.
    pub stamps: BTreeSet<Hash>,
    pub summary: Compaction,
}

struct Planner<'a> {
    view: &'a View,
    policy: &'a Policy,
    parts: &'a BTreeSet<Hash>,
    unneeded: BTreeSet<Hash>,
    variants: BTreeSet<Hash>,
    /// The offsets of the outcome records that have been neither kept nor dropped yet.
    outcomes: Vec<u64>,
    /// The first eight bytes of the hash of each blob that a kept result needs.
    blobs: Vec<u64>,
    buffer: Vec<u8>,
    plan: Plan,
}

impl Plan {
    /// Plans in one pass over the index. Tables come in key order, in which each table comes before
    /// the tables that depend on it. `parts` has the ids of the parts that still exist.
    pub fn make(view: &Arc<View>, policy: &Policy, parts: &BTreeSet<Hash>) -> Result<Self> {
        let mut planner = Planner {
            view,
            policy,
            parts,
            unneeded: unneeded_objects(view, policy)?,
            variants: BTreeSet::new(),
            outcomes: Vec::new(),
            blobs: Vec::new(),
            buffer: Vec::new(),
            plan: Self::default(),
        };
        for entry in view.entries(None) {
            let entry = entry?;
            if entry.key.table > Table::Outcome {
                planner.decide_outcomes()?;
            }
            match planner.keeps(&entry) {
                Ok(true) => planner.keep(&entry),
                // A dry run cannot repair, and counts a damaged record as dropped.
                Err(error) if !(error.is_damage() && view.may_salvage) => return Err(error),
                _ => {}
            }
        }
        planner.decide_outcomes()?;
        let mut plan = planner.plan;
        plan.kept.sort_unstable();
        plan.evicted.sort_unstable();
        plan.summary.size_before = view.end;
        plan.summary.size_after += START + index::size_for(plan.kept.len() as u64);
        Ok(plan)
    }
}

fn prefix(key: Key) -> u64 {
    (key.rank().1 >> 64) as u64
}

/// Adds one to `count` if the record is `dropped`, and returns whether the record is kept.
fn keep_unless(dropped: bool, count: &mut u64) -> bool {
    *count += u64::from(dropped);
    !dropped
}

impl Planner<'_> {
    fn keep(&mut self, entry: &Entry) {
        let evicted = self.plan.evicted.last() == Some(&entry.offset);
        self.plan.summary.size_after += if evicted { EVICTED_SIZE } else { entry.size() } as u64;
        self.plan.kept.push(entry.offset);
    }

    fn keeps(&mut self, entry: &Entry) -> Result<bool> {
        let (hash, summary) = (&entry.key.hash, &mut self.plan.summary);
        Ok(match entry.key.table {
            Table::Object => {
                keep_unless(self.unneeded.contains(hash), &mut summary.dropped_objects)
            }
            Table::Usage => keep_unless(self.policy.forget.contains(hash), &mut summary.forgotten),
            Table::ShaderUse | Table::Verdict => !self.unneeded.contains(hash),
            Table::Stamp => {
                keep_unless(self.policy.drop_stamps.contains(hash), &mut summary.dropped_stamps)
            }
            Table::Training => !self.policy.drop_stamps.contains(hash),
            Table::Variant => self.keeps_variant(entry)?,
            Table::Outcome => {
                self.outcomes.push(entry.offset);
                false
            }
            Table::Blob => {
                while self.blobs.pop_if(|needed| *needed < prefix(entry.key)).is_some() {}
                keep_unless(
                    self.blobs.last() != Some(&prefix(entry.key)),
                    &mut summary.dropped_blobs,
                )
            }
            Table::Dictionary => self.take_dictionary(entry).map(|()| false)?,
            Table::Identifier if !self.unneeded.is_empty() => {
                let shader = values::decode(self.view.log.read(entry, &mut self.buffer)?);
                shader.is_some_and(|shader: Hash| !self.unneeded.contains(&shader))
            }
            Table::Progress => self.parts.contains(hash),
            _ => true,
        })
    }

    fn keeps_variant(&mut self, entry: &Entry) -> Result<bool> {
        let known = values::decode::<KnownVariant>(self.view.log.read(entry, &mut self.buffer)?);
        let stamp = known.map(|it| it.stamp).filter(|it| !self.policy.drop_stamps.contains(it));
        self.variants.extend(stamp.map(|_| entry.key.hash));
        self.plan.stamps.extend(stamp);
        Ok(stamp.is_some())
    }

    /// Keeps or drops each collected outcome record. They are read in the file's order, which takes
    /// far fewer reads than the order of the index.
    fn decide_outcomes(&mut self) -> Result<()> {
        if self.outcomes.is_empty() {
            return Ok(());
        }
        self.outcomes.sort_unstable();
        let mut scanner = Scanner::new(&self.view.log, START..self.view.end);
        for offset in std::mem::take(&mut self.outcomes) {
            match scanner.at(offset)? {
                Some((entry, record)) if entry.key.table == Table::Outcome => {
                    if self.keeps_outcome(&entry, &record[HEAD_SIZE..]) {
                        self.keep(&entry);
                    }
                }
                _ if self.view.may_salvage => {}
                _ => return Err(self.view.log.damaged(offset)),
            }
        }
        self.blobs.sort_unstable_by(|a, b| b.cmp(a));
        Ok(())
    }

    fn keeps_outcome(&mut self, entry: &Entry, value: &[u8]) -> bool {
        let stored = Stored::parse(entry.class, value).filter(|stored| {
            self.variants.contains(&stored.variant)
                && !self.policy.forget.contains(&stored.identity)
        });
        let Some(stored) = stored else {
            self.plan.summary.dropped_outcomes += 1;
            return false;
        };
        if entry.class == COMPILED && self.policy.evict.contains(&(stored.variant, stored.identity))
        {
            self.plan.summary.evicted += 1;
            self.plan.evicted.push(entry.offset);
        } else {
            self.blobs.extend(stored.blobs().flatten().map(prefix));
        }
        true
    }

    fn take_dictionary(&mut self, entry: &Entry) -> Result<()> {
        let unpacked = dictionary::decompress(self.view.log.read(entry, &mut self.buffer)?);
        if let Some((stamp, bytes)) = unpacked.filter(|it| !self.policy.drop_stamps.contains(&it.0))
        {
            self.plan.summary.size_after += entry.size() as u64;
            self.plan.dictionaries.insert(Hash::of(&bytes), (stamp, bytes));
        }
        Ok(())
    }
}

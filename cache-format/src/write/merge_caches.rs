//! Merging another cache into this one, without inflating its objects and blobs.

use std::{cmp::Ordering, num::NonZeroU64, sync::Arc};

use serde::Serialize;

use super::Writer;
use crate::{
    KnownProfile, KnownStamp, Result, ShaderUse, Snapshot, Usage,
    error::intact,
    file::{Entry, Scanner, Table, frame::HEAD_SIZE, header::START},
    read::{Renaming, View},
    values::{
        self,
        outcome::{self, COMPILED},
        parse_object,
    },
};

/// What joining another cache did. It is saved by the next commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Joined {
    /// How many results are new here.
    pub results: u64,
    /// How many records changed the cache.
    pub changed: u64,
    /// How many records were left out, because they are damaged, malformed or refused.
    pub damaged: u64,
}

/// A record of the other cache that is to be merged.
#[derive(Clone, Copy)]
struct Wanted {
    offset: u64,
    /// Where this cache has a record of the same key.
    ours: Option<NonZeroU64>,
}

impl Writer {
    /// Adds all that `other` holds, except its notes. Usages are merged. Of two outcomes, a result
    /// wins over a problem, a worse problem over a milder one, and any problem over an evicted or
    /// withdrawn result; in a tie, this cache's outcome stays. A result whose blob is damaged in
    /// `other` is withdrawn. Recipes of earlier capture rules arrive as they would be after a
    /// migration of `other`.
    pub fn merge_cache(&mut self, other: &Snapshot) -> Result<Joined> {
        let view = other.view();
        let is_outdated = !other.follows_current_rules()?;
        let renaming = is_outdated.then(|| Renaming::of(Arc::clone(&view), None)).transpose()?;
        let renaming = renaming.as_ref();
        self.abandon_on_error(|writer| {
            // Buffered records are written first, because only a read from the file checks that a
            // record is the one that was asked for.
            writer.store.file.flush()?;
            let wanted = match intact(writer.wanted_of(&view, renaming))? {
                Some(wanted) => wanted,
                None => writer.store.rebuild().and_then(|()| writer.wanted_of(&view, renaming))?,
            };
            let mut joined = writer.join(&view, &wanted)?;
            writer.store.index_pending()?;
            if let Some(renaming) = renaming {
                let renamed = writer.take_renamed(renaming)?;
                joined.changed += renamed.changed;
                joined.results += renamed.results;
            }
            writer.stamps.clear();
            if joined.damaged > 0 {
                joined.results = joined.results.saturating_sub(writer.withdraw_broken_results()?);
            }
            Ok(joined)
        })
    }

    /// Lists the records of `other` that are to be merged, in the file's order. Both indexes are
    /// walked side by side, which spares a lookup for each record that is new.
    fn wanted_of(&self, other: &Arc<View>, renaming: Option<&Renaming>) -> Result<Vec<Wanted>> {
        let mut ours = self.store.entries(None);
        let mut next = ours.next().transpose()?;
        let mut wanted = Vec::new();
        for entry in other.entries(None) {
            let Entry { key, class, offset, length } = entry?;
            while next.is_some_and(|it| it.key.rank() < key.rank()) {
                next = ours.next().transpose()?;
            }
            let known = next.filter(|it| it.key == key);
            let is_wanted = match key.table {
                Table::Note | Table::Progress => false,
                _ if renaming.is_some_and(|it| it.moves(key)) => false,
                // An object's key is the hash of its bytes, so one of the same kind and size is not
                // read. Shards have all of their objects in common.
                Table::Object => known.is_none_or(|it| (it.class, it.length) != (class, length)),
                _ => true,
            };
            let ours = known.and_then(|it| NonZeroU64::new(it.offset));
            wanted.extend(is_wanted.then_some(Wanted { offset, ours }));
        }
        wanted.sort_unstable_by_key(|it| it.offset);
        Ok(wanted)
    }

    fn join(&mut self, other: &View, wanted: &[Wanted]) -> Result<Joined> {
        let mut joined = Joined { damaged: wanted.len() as u64, ..Joined::default() };
        let mut scanner = Scanner::new(&other.log, START..other.end);
        let (mut dictionary_end, mut buffer) = (0, Vec::new());
        for found in wanted {
            let Some((entry, record)) = scanner.at(found.offset)? else { continue };
            if !entry.key.table.is_indexed()
                || !values::is_well_formed(&entry, &record[HEAD_SIZE..])
            {
                continue;
            }
            let changed = if let Some(ours) = found.ours {
                // Most records that both caches have are identical, which a read at the known
                // offset shows without a lookup.
                let (same_key, value) =
                    (Entry { offset: ours.get(), ..entry }, &record[HEAD_SIZE..]);
                let is_same =
                    self.store.file.read(&same_key, &mut buffer).is_ok_and(|it| it == value);
                if is_same { Ok(false) } else { self.reconcile(&entry, value) }
            } else if entry.key.table == Table::Dictionary {
                self.store.file.leave_gap_after(dictionary_end)?;
                dictionary_end = self.store.file.end() + entry.size() as u64;
                self.store.adopt(&entry, record).map(|()| true)
            } else {
                self.store.adopt(&entry, record).map(|()| true)
            };
            let changed = match changed {
                Err(error) if error.is_refusal() => continue,
                changed => changed?,
            };
            let is_result = entry.key.table == Table::Outcome && entry.class == COMPILED;
            joined.damaged -= 1;
            joined.changed += u64::from(changed);
            joined.results += u64::from(changed && is_result);
        }
        Ok(joined)
    }

    /// Merges a well-formed record of the other cache with this cache's record of the same key.
    fn reconcile(&mut self, entry: &Entry, value: &[u8]) -> Result<bool> {
        let (key, mut buffer) = (entry.key, Vec::new());
        let Some((ours, our_value)) = self.store.get(key, &mut buffer)? else {
            return self.store.replace(None, key, entry.class, value);
        };
        if ours.class == entry.class && our_value == value {
            return Ok(false);
        }
        let last_use = |value| values::decode::<KnownStamp>(value).map(|it| it.last_use);
        let order = match key.table {
            Table::Object => {
                let object = parse_object(entry, value).filter(|it| it.hash() == key.hash);
                return object
                    .map_or(Ok(false), |it| self.put_object(it.kind, key.hash, &it.bytes));
            }
            Table::Usage => return self.unite_encoded(key, value, Usage::unite),
            Table::ShaderUse => return self.unite_encoded(key, value, ShaderUse::unite),
            Table::Profile => return self.unite_encoded(key, value, KnownProfile::unite),
            Table::Stamp => last_use(value).cmp(&last_use(our_value)),
            Table::Outcome => outcome::rank(entry.class).cmp(&outcome::rank(ours.class)),
            Table::Blob if !self.has_blob(key)? => Ordering::Greater,
            _ => Ordering::Equal,
        };
        Ok(order.is_gt() && self.store.set(key, entry.class, value)?)
    }
}

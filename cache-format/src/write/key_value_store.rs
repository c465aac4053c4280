//! A cache as keys and values that can be set and committed.

use std::collections::HashMap;

use crate::{
    Error, Result,
    error::intact,
    file::{
        Appender, Entry, Key, Log, REMOVED, Scanner, Table,
        frame::HEAD_SIZE,
        header::{SLOT_OFFSETS, START, Slot},
    },
    index::{self, Index, Run},
    manifest::{Manifest, Revision},
    values,
};

/// The most entries that wait in memory to be written as a segment: as many as fit a hash table of
/// 2^17 buckets.
pub const MAX_PENDING: usize = if cfg!(test) { 500 } else { 112_000 };
const PAGE_MEMORY: usize = 8 << 20;
/// An older segment is merged with a new one unless it has more than this many times as many
/// entries.
const TIER_RATIO: u64 = 3;

/// A key's current record, as [`KeyValueStore::get`] found it.
pub type Found<'a> = Option<(Entry, &'a [u8])>;

/// A cache file that is open for writing.
pub struct KeyValueStore {
    pub file: Appender,
    pub manifest: Manifest,
    /// The latest commit.
    slot: Option<Slot>,
    index: Index,
    /// The entries that no segment has yet.
    pending: HashMap<Key, Entry>,
    /// Entries copied from another file that no segment has yet. Unlike `pending`, lookups do not
    /// find them.
    adopted: Vec<Entry>,
    /// Whether the index was rebuilt since the last commit, so that results may have lost their blobs.
    pub rebuilt: bool,
    abandoned: bool,
}

impl KeyValueStore {
    /// Continues a file whose records end at `end`. `slot` is its latest commit, if it has one.
    pub fn new(log: Log, slot: Option<Slot>, manifest: Manifest, end: u64) -> Self {
        Self {
            index: Index::new(log.clone(), PAGE_MEMORY),
            file: Appender::writing_in_background(log, end),
            manifest,
            slot,
            pending: HashMap::new(),
            adopted: Vec::new(),
            rebuilt: false,
            abandoned: false,
        }
    }

    pub fn log(&self) -> &Log {
        &self.file.log
    }

    /// Forbids any further commit, because an error has left a change incomplete.
    pub fn abandon(&mut self) {
        self.abandoned = true;
    }

    pub fn may_commit(&self) -> Result<()> {
        match self.abandoned {
            true => Err(Error::Abandoned { path: self.log().path.to_path_buf() }),
            false => Ok(()),
        }
    }

    fn try_get(&self, key: Key, buffer: &mut Vec<u8>) -> Result<Option<Entry>> {
        let entry = match self.pending.get(&key) {
            Some(entry) => Some(*entry),
            None => self.index.find(&self.manifest.segments, key)?,
        };
        let entry = entry.filter(|entry| entry.class != REMOVED);
        entry.map(|entry| self.file.read(&entry, buffer).map(|_| entry)).transpose()
    }

    /// The current record of `key`. If the lookup meets damage, the index is rebuilt and the lookup
    /// repeated.
    pub fn get<'b>(&mut self, key: Key, buffer: &'b mut Vec<u8>) -> Result<Found<'b>> {
        let entry = match intact(self.try_get(key, buffer))? {
            Some(entry) => entry,
            None => self.rebuild().and_then(|()| self.try_get(key, buffer))?,
        };
        Ok(entry.map(|entry| (entry, &buffer[HEAD_SIZE..entry.size()])))
    }

    /// Makes `value` the record of `key`, in place of `old`. Says whether that is a change.
    pub fn replace(&mut self, old: Found, key: Key, class: u8, value: &[u8]) -> Result<bool> {
        if old.map_or(class == REMOVED, |(old, bytes)| old.class == class && bytes == value) {
            return Ok(false);
        }
        self.write(old, key, class, value).map(|()| true)
    }

    /// As [`replace`](Self::replace), even if the value is the same.
    pub fn write(&mut self, old: Found, key: Key, class: u8, value: &[u8]) -> Result<()> {
        let entry = self.file.append(key, class, &[value])?;
        if let Some((old, bytes)) = old {
            self.manifest.tally.remove(&old, bytes);
        }
        self.count(&entry, value);
        self.pending.insert(key, entry);
        if self.pending.len() >= MAX_PENDING { self.index_pending() } else { Ok(()) }
    }

    /// Adds an intact record of another file, whose key has no record here. That key must not be
    /// used before the next [`index_pending`](Self::index_pending).
    pub fn adopt(&mut self, entry: &Entry, record: &[u8]) -> Result<()> {
        let entry = self.file.copy(entry, record)?;
        self.count(&entry, &record[HEAD_SIZE..]);
        self.adopted.push(entry);
        if self.adopted.len() >= 2 * MAX_PENDING { self.index_pending() } else { Ok(()) }
    }

    fn count(&mut self, entry: &Entry, value: &[u8]) {
        self.manifest.tally.add(entry, value);
        self.manifest.revision.note_change(entry.key.table);
    }

    pub fn set(&mut self, key: Key, class: u8, value: &[u8]) -> Result<bool> {
        let mut buffer = Vec::new();
        let old = self.get(key, &mut buffer)?;
        self.replace(old, key, class, value)
    }

    pub fn decoded<T: serde::de::DeserializeOwned>(&mut self, key: Key) -> Result<Option<T>> {
        Ok(self.get(key, &mut Vec::new())?.and_then(|(_, value)| values::decode(value)))
    }

    /// The entries of `table`, or else of all tables, as they are now.
    pub fn entries(&self, table: Option<Table>) -> Run<'static> {
        let wanted = |entry: &Entry| table.is_none_or(|table| entry.key.table == table);
        let mut pending: Vec<Entry> = self.pending.values().copied().filter(wanted).collect();
        pending.sort_unstable_by_key(|entry| entry.key.rank());
        self.index.entries_with_newer(&self.manifest.segments, table, pending)
    }

    /// Writes the pending and adopted entries out as index segments.
    pub fn index_pending(&mut self) -> Result<()> {
        intact(self.try_index_pending())?.map_or_else(|| self.rebuild(), Ok)
    }

    fn try_index_pending(&mut self) -> Result<()> {
        let mut all = std::mem::take(&mut self.adopted);
        all.extend(self.pending.values());
        all.sort_unstable_by_key(|entry| entry.key.rank());
        for entries in all.chunk_by(|a, b| a.key.table == b.key.table) {
            self.add_segment(entries[0].key.table, entries)?;
        }
        self.pending.clear();
        self.file.flush()
    }

    /// Writes `new` as a segment, merged with those of its table that are not much larger.
    fn add_segment(&mut self, table: Table, new: &[Entry]) -> Result<()> {
        let segments = &mut self.manifest.segments;
        let (mut merged, mut entries) = (Vec::new(), new.len() as u64);
        while let Some(last) = segments.iter().rposition(|it| it.table == table)
            && segments[last].entries <= entries.saturating_mul(TIER_RATIO)
        {
            entries += segments[last].entries;
            merged.insert(0, segments.remove(last));
        }
        let entries = self.index.entries_with_newer(&merged, None, new.iter().copied());
        segments.extend(index::build(&mut self.file, entries)?);
        Ok(())
    }

    /// Indexes the last intact record of each key afresh, which forgets every damaged one.
    pub fn rebuild(&mut self) -> Result<()> {
        self.rebuilt = true;
        let rebuilt = self.reindex().and_then(|()| self.recount());
        self.abandoned |= rebuilt.is_err();
        rebuilt
    }

    fn reindex(&mut self) -> Result<()> {
        self.file.flush()?;
        self.pending.clear();
        self.adopted.clear();
        self.manifest = Manifest { revision: Revision::random(), ..Manifest::default() };
        let mut scanner = Scanner::new(self.log(), START..self.file.end());
        while let Some((entry, _)) = scanner.next()? {
            self.pending.extend(entry.key.table.is_indexed().then_some((entry.key, entry)));
            if self.pending.len() >= MAX_PENDING {
                self.try_index_pending()?;
            }
        }
        self.try_index_pending()
    }

    fn recount(&mut self) -> Result<()> {
        let mut buffer = Vec::new();
        for entry in self.entries(None) {
            let entry = entry?;
            self.manifest.tally.add(&entry, self.file.read(&entry, &mut buffer)?);
        }
        Ok(())
    }

    /// Makes every change durable, and then visible. With no change it does nothing.
    pub fn commit(&mut self) -> Result<()> {
        self.may_commit()?;
        if !self.rebuilt && self.slot.is_some_and(|slot| slot.manifest.end() == self.file.end()) {
            return Ok(());
        }
        // After a failed sync the contents of the disk are unknown, so a commit that fails is never
        // tried again. The flag is cleared once this one has succeeded.
        self.abandoned = true;
        self.index_pending()?;
        self.manifest.tally.0.retain(|_, amount| amount.count > 0);
        let value = values::encode(&self.manifest);
        let manifest = self.file.append(Table::Manifest.unnamed(), 0, &[&value])?;
        self.file.flush()?;
        let sequence = self.slot.map_or(1, |slot| slot.sequence.wrapping_add(1));
        let slot = Slot { marker: self.log().marker, sequence, manifest };
        for offset in SLOT_OFFSETS {
            self.log().sync()?;
            self.log().write_at(&slot.encode(), offset)?;
        }
        self.slot = Some(slot);
        self.rebuilt = false;
        self.abandoned = false;
        Ok(())
    }
}

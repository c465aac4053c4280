//! One commit of a cache, as keys and values.

use std::{
    iter,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use serde::de::DeserializeOwned;
use vkwarm_recipe::{Hash, Object};

use crate::{
    Result,
    error::intact,
    file::{
        Entry, Key, Log, REMOVED, Scanner, Table,
        header::{self, Header, START, Slot},
    },
    index::{Index, Run},
    manifest::{Manifest, Revision},
    values::{self, parse_object},
};

/// How many bytes of index pages a reader keeps in memory: enough for the upper pages of five
/// million records.
const PAGE_MEMORY: usize = 3 << 20;
/// The most pages that are read ahead for outcomes, and again for blobs.
const MAX_PRELOADED_PAGES: usize = 600;
/// A segment of up to this many outcomes is read ahead whole.
const MAX_PRELOADED_ENTRIES: u64 = 16_000;

/// The records of one commit, by key.
pub struct View {
    pub log: Log,
    /// The commit, if a slot names one.
    pub slot: Option<Slot>,
    /// The commit's manifest. `None` if it is damaged, in which case the index cannot be found.
    pub manifest: Option<Manifest>,
    pub revision: Revision,
    /// Where the commit's records end.
    pub end: u64,
    index: Index,
    /// Whether a lookup that meets a damaged index may scan the whole file instead.
    pub may_salvage: bool,
    salvaged: OnceLock<Arc<[Entry]>>,
    preloaded: AtomicBool,
}

impl View {
    pub fn open(mut log: Log, may_salvage: bool) -> Result<Self> {
        let (slot, manifest, end) = match header::read(&log)? {
            Header::Empty => (None, Some(Manifest::default()), 0),
            Header::Committed { latest, .. } => {
                log.marker = latest.marker;
                (Some(latest), intact(Manifest::read(&log, &latest))?, latest.manifest.end())
            }
            Header::Lost(marker) => {
                log.marker = marker.unwrap_or(log.marker);
                (None, None, log.size()?)
            }
        };
        let revision = manifest.as_ref().map_or_else(Revision::random, |it| it.revision);
        let index = Index::new(log.clone(), PAGE_MEMORY);
        let (salvaged, preloaded) = Default::default();
        Ok(Self { log, slot, manifest, revision, end, index, may_salvage, salvaged, preloaded })
    }

    /// The last intact record of each key, in key order, found without the index.
    fn salvage(&self) -> Result<&Arc<[Entry]>> {
        if let Some(entries) = self.salvaged.get() {
            return Ok(entries);
        }
        let mut entries = Vec::new();
        let mut scanner = Scanner::new(&self.log, START..self.end);
        while let Some((entry, _)) = scanner.next()? {
            entries.extend(entry.key.table.is_indexed().then_some(entry));
        }
        entries.sort_unstable_by_key(|entry| (entry.key.rank(), !entry.offset));
        entries.dedup_by_key(|entry| entry.key);
        Ok(self.salvaged.get_or_init(|| entries.into()))
    }

    fn find_salvaged(&self, key: Key) -> Result<Option<Entry>> {
        let entries = self.salvage()?;
        let at = entries.binary_search_by_key(&key.rank(), |entry| entry.key.rank());
        Ok(at.ok().map(|at| entries[at]))
    }

    fn manifest(&self) -> Result<&Manifest> {
        let offset = self.slot.map_or(0, |slot| slot.manifest.offset);
        self.manifest.as_ref().ok_or_else(|| self.log.damaged(offset))
    }

    /// Reads the index pages that lookups of results share into memory, on the first call only.
    /// Errors are ignored, because a lookup will meet them again.
    pub fn preload(&self) {
        if !self.preloaded.swap(true, Relaxed) {
            let segments = self.manifest.as_ref().map_or(&[][..], |it| &it.segments);
            for (table, small) in [(Table::Outcome, MAX_PRELOADED_ENTRIES), (Table::Blob, 0)] {
                let _ = self.index.preload(segments, table, small, MAX_PRELOADED_PAGES);
            }
        }
    }

    pub fn find(&self, key: Key) -> Result<Option<Entry>> {
        let found = match self.manifest().and_then(|it| self.index.find(&it.segments, key)) {
            Err(error) if error.is_damage() && self.may_salvage => self.find_salvaged(key),
            found => found,
        };
        Ok(found?.filter(|entry| entry.class != REMOVED))
    }

    /// Reads and parses the record of `entry`. One that does not parse is damaged.
    pub fn parse<T>(
        &self,
        entry: &Entry,
        buffer: &mut Vec<u8>,
        parse: impl FnOnce(&Entry, &[u8]) -> Option<T>,
    ) -> Result<T> {
        let parsed = match self.log.read(entry, buffer) {
            Ok(value) => parse(entry, value),
            Err(error)
                if error.is_damage() && self.may_salvage && entry.key.table.accumulates() =>
            {
                let older = self.find_salvaged(entry.key)?.ok_or(error)?;
                parse(&older, self.log.read(&older, buffer)?)
            }
            Err(error) => return Err(error),
        };
        parsed.ok_or_else(|| self.log.damaged(entry.offset))
    }

    pub fn get<T>(
        &self,
        key: Key,
        parse: impl FnOnce(&Entry, &[u8]) -> Option<T>,
    ) -> Result<Option<T>> {
        self.find(key)?.map(|entry| self.parse(&entry, &mut Vec::new(), parse)).transpose()
    }

    pub fn decoded<T: DeserializeOwned>(&self, key: Key) -> Result<Option<T>> {
        self.get(key, |_, value| values::decode(value))
    }

    pub fn object(&self, hash: Hash) -> Result<Option<Object>> {
        self.get(Table::Object.key(hash), parse_object)
    }

    /// The entries that the index lists. Damage gives an error, and no salvage is tried.
    pub fn indexed(&self, table: Option<Table>) -> Run<'static> {
        match self.manifest() {
            Ok(manifest) => self.index.entries(&manifest.segments, table),
            Err(error) => Box::new(iter::once(Err(error))),
        }
    }

    fn salvaged_after(&self, table: Option<Table>, last: Option<Key>) -> Result<Run<'static>> {
        let entries = Arc::clone(self.salvage()?);
        let start = entries.partition_point(|it| Some(it.key.rank()) <= last.map(Key::rank));
        let rest = (start..entries.len()).map(move |at| entries[at]);
        Ok(Box::new(rest.filter(move |it| table.is_none_or(|table| it.key.table == table)).map(Ok)))
    }

    /// The current entries of `table`, or else of all tables, in key order.
    pub fn entries(self: &Arc<Self>, table: Option<Table>) -> Run<'static> {
        let view = Arc::clone(self);
        let mut run = view.indexed(table);
        let mut last = None;
        Box::new(iter::from_fn(move || {
            loop {
                match run.next()? {
                    Ok(entry) => {
                        last = Some(entry.key);
                        if entry.class != REMOVED {
                            return Some(Ok(entry));
                        }
                    }
                    Err(error) if error.is_damage() && view.may_salvage => {
                        match view.salvaged_after(table, last) {
                            Ok(rest) => run = rest,
                            Err(error) => return Some(Err(error)),
                        }
                    }
                    Err(error) => return Some(Err(error)),
                }
            }
        }))
    }

    /// The key's hash and the decoded value of every record of `table`, except the damaged ones.
    pub fn named<T: DeserializeOwned>(
        self: &Arc<Self>,
        table: Table,
    ) -> impl Iterator<Item = Result<(Hash, T)>> + use<T> {
        self.list(table, |entry, value| Some((entry.key.hash, values::decode(value)?)))
    }

    /// Parses each current record of `table`, and leaves out the damaged ones.
    pub fn list<T, P: Fn(&Entry, &[u8]) -> Option<T>>(
        self: &Arc<Self>,
        table: Table,
        parse: P,
    ) -> impl Iterator<Item = Result<T>> + use<T, P> {
        let view = Arc::clone(self);
        let mut buffer = Vec::new();
        self.entries(Some(table)).filter_map(move |entry| {
            entry.and_then(|entry| intact(view.parse(&entry, &mut buffer, &parse))).transpose()
        })
    }
}

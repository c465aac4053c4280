//! Storing results as shared, compressed blobs, and withdrawing those that have lost one.

use std::{
    collections::{HashSet, VecDeque},
    mem, panic,
    sync::LazyLock,
    thread::{self, JoinHandle},
};

use vkwarm_recipe::Hash;

use super::{Writer, batch::Batch};
use crate::{
    Error, KnownVariant, Outcome, Result,
    error::intact,
    file::{Key, Table},
    limits,
    values::{
        blob::{self, Blob},
        outcome::{self, COMPILED, Stored},
    },
};

/// More than two would only wait for the thread that looks blobs up and writes them.
static HELPERS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, |it| it.get().min(2)));
const MAX_SEEN: usize = 100_000;

/// The results that are queued. While there are any, no other outcome may be changed.
#[derive(Default)]
pub struct Queue {
    filling: Batch,
    /// The full batches that other threads are compressing, oldest first.
    packing: VecDeque<JoinHandle<Batch>>,
    /// The blobs that are queued, or were found intact.
    seen: HashSet<Hash>,
    changed: u64,
}

impl Writer {
    /// Queues a result, given each binary's key and data. All in a queue are of one variant.
    pub(super) fn queue_result(
        &mut self,
        variant: Hash,
        identity: Hash,
        binaries: &[(&[u8], &[u8])],
    ) -> Result<()> {
        limits::result_within(binaries.iter().map(|(key, data)| (key.len(), data.len())))?;
        let stamp = self.stamp_of(variant)?;
        let mut value = [variant.0, identity.0].concat();
        for (driver_key, data) in binaries {
            let key = blob::key(stamp, driver_key, data);
            value.extend_from_slice(&key.hash.0);
            if self.queue.seen.insert(key.hash)
                && let found @ (None | Some(false)) = self.blob_is_intact(key)?
            {
                self.queue.filling.add_blob(key, found.is_some(), driver_key, data);
            }
        }
        self.queue.filling.stamp = stamp;
        self.queue.filling.add_result(outcome::key(variant, identity), &value);
        if self.queue.seen.len() >= MAX_SEEN || self.queue.filling.is_outsize() {
            self.queue.changed = self.write_queued()?;
        } else if self.queue.filling.is_full() {
            self.pack_elsewhere()?;
        }
        Ok(())
    }

    /// Writes every queued result, and says how many of them changed the cache.
    pub(super) fn write_queued(&mut self) -> Result<u64> {
        self.choose_encoder()?;
        self.queue.filling.pack();
        while self.write_oldest()?.is_some() {}
        self.queue.seen.clear();
        Ok(mem::take(&mut self.queue.changed) + self.queue.filling.write(&mut self.store)?)
    }

    fn pack_elsewhere(&mut self) -> Result<()> {
        let spare = if self.queue.packing.len() >= *HELPERS { self.write_oldest()? } else { None };
        self.choose_encoder()?;
        let mut batch = mem::replace(&mut self.queue.filling, spare.unwrap_or_default());
        let helper = thread::Builder::new().spawn(move || {
            batch.pack();
            batch
        });
        let helper = helper.map_err(Error::io("start a thread for", self.folder.cache()))?;
        self.queue.packing.push_back(helper);
        Ok(())
    }

    fn write_oldest(&mut self) -> Result<Option<Batch>> {
        let Some(helper) = self.queue.packing.pop_front() else { return Ok(None) };
        let mut batch = helper.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
        self.queue.changed += batch.write(&mut self.store)?;
        Ok(Some(batch))
    }

    fn choose_encoder(&mut self) -> Result<()> {
        let batch = &mut self.queue.filling;
        if batch.has_blobs() {
            batch.encoder = self.dictionaries.encoder(&mut self.store, batch.stamp)?;
        }
        Ok(())
    }

    /// The blobs of a variant that is not known yet go under a stamp of all zeros.
    fn stamp_of(&mut self, variant: Hash) -> Result<Hash> {
        if let Some(stamp) = self.stamps.get(&variant) {
            return Ok(*stamp);
        }
        let known = self.store.decoded::<KnownVariant>(Table::Variant.key(variant))?;
        Ok(*self.stamps.entry(variant).or_insert(known.map(|it| it.stamp).unwrap_or_default()))
    }

    /// Whether the blob and its dictionary are intact; `None` if it has no record.
    fn blob_is_intact(&mut self, key: Key) -> Result<Option<bool>> {
        let mut buffer = Vec::new();
        let Some((_, value)) = self.store.get(key, &mut buffer)? else { return Ok(None) };
        match Blob::parse(value).map(|blob| blob.packed.dictionary) {
            Some(Some(id)) => self.dictionaries.has(&mut self.store, id).map(Some),
            parsed => Ok(Some(parsed.is_some())),
        }
    }

    pub(super) fn has_blob(&mut self, key: Key) -> Result<bool> {
        Ok(self.blob_is_intact(key)? == Some(true))
    }

    /// Withdraws a result. Any other outcome, such as a quarantine, stays.
    pub(super) fn withdraw(&mut self, variant: Hash, identity: Hash) -> Result<bool> {
        match self.store.get(outcome::key(variant, identity), &mut Vec::new())? {
            Some((entry, _)) if entry.class == COMPILED => {
                self.put_outcome(variant, identity, &Outcome::Withdrawn)
            }
            _ => Ok(false),
        }
    }

    /// Withdraws the results that lack a blob, and says how many those were.
    pub(super) fn withdraw_broken_results(&mut self) -> Result<u64> {
        self.dictionaries.keep_copies(&mut self.store)?;
        self.dictionaries = Default::default();
        let (mut buffer, mut withdrawn) = (Vec::new(), 0);
        for entry in self.store.entries(Some(Table::Outcome)) {
            let entry = entry?;
            let value = intact(self.store.file.read(&entry, &mut buffer))?;
            let Some(stored) = value.and_then(|it| Stored::parse(entry.class, it)) else {
                continue;
            };
            for blob in stored.blobs() {
                if !blob.map_or(Ok(false), |blob| self.has_blob(blob))? {
                    withdrawn += u64::from(self.withdraw(stored.variant, stored.identity)?);
                    break;
                }
            }
        }
        self.dictionaries.keep_copies(&mut self.store).map(|()| withdrawn)
    }
}

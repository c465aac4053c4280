//! Storing results as shared, compressed blobs, and withdrawing those that have lost one.

use std::{mem, panic, sync::LazyLock, thread};

use vkwarm_recipe::Hash;

use super::{Writer, result_batch::Batch};
use crate::{
    Error, KnownVariant, Outcome, Result,
    error::intact,
    file::{Key, Table},
    limits::{self, MAX_ENTRY, within},
    values::{
        blob::{self, Blob},
        outcome::{self, COMPILED, Stored},
    },
};

/// How many threads compress batches. More than two would only wait for the thread that looks blobs
/// up and writes them.
static COMPRESSION_THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, |it| it.get().min(2)));
/// The most blobs that the queue remembers before it is written out.
const MAX_SEEN: usize = 100_000;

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
        if self.queue.seen.len() >= MAX_SEEN || self.queue.filling.is_oversized() {
            self.queue.changed = self.write_queued()?;
        } else if self.queue.filling.is_full() {
            self.compress_in_background()?;
        }
        Ok(())
    }

    /// Writes every queued result, and says how many of them changed the cache.
    pub(super) fn write_queued(&mut self) -> Result<u64> {
        self.choose_encoder()?;
        self.queue.filling.compress();
        while self.write_oldest()?.is_some() {}
        self.queue.seen.clear();
        Ok(mem::take(&mut self.queue.changed) + self.queue.filling.write(&mut self.store)?)
    }

    fn compress_in_background(&mut self) -> Result<()> {
        let spare = if self.queue.compressing.len() >= *COMPRESSION_THREADS {
            self.write_oldest()?
        } else {
            None
        };
        self.choose_encoder()?;
        let mut batch = mem::replace(&mut self.queue.filling, spare.unwrap_or_default());
        let compressing_thread = thread::Builder::new().spawn(move || {
            batch.compress();
            batch
        });
        let compressing_thread =
            compressing_thread.map_err(Error::io("start a thread for", self.folder.cache()))?;
        self.queue.compressing.push_back(compressing_thread);
        Ok(())
    }

    fn write_oldest(&mut self) -> Result<Option<Batch>> {
        let Some(compressing_thread) = self.queue.compressing.pop_front() else { return Ok(None) };
        let mut batch =
            compressing_thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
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

    /// The stamp under which a variant's blobs are stored: all zeros if the variant is not known
    /// yet.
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
        match Blob::parse(value).map(|blob| blob.compressed.dictionary) {
            Some(Some(id)) => self.dictionaries.has(&mut self.store, id).map(Some),
            parsed => Ok(Some(parsed.is_some())),
        }
    }

    pub(super) fn has_blob(&mut self, key: Key) -> Result<bool> {
        Ok(self.blob_is_intact(key)? == Some(true))
    }

    pub(super) fn put_outcome(
        &mut self,
        variant: Hash,
        identity: Hash,
        it: &Outcome,
    ) -> Result<bool> {
        let (class, detail) = outcome::encode(it);
        within("a reason's size", detail.len(), MAX_ENTRY)?;
        let value = [&variant.0, &identity.0, detail].concat();
        self.store.set(outcome::key(variant, identity), class, &value)
    }

    /// Withdraws a result. Any other outcome, such as a crash, stays.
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

//! Putting a result together from its blobs.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, RwLock},
};

use vkwarm_recipe::Hash;
use zstd::zstd_safe::{DCtx, DDict};

use super::View;
use crate::{
    Binary, Compiled, Result,
    error::intact,
    file::Entry,
    limits::{MAX_BINARIES, MAX_INFLATED},
    values::{blob::Blob, compressed::Compressed, dictionary, outcome::Stored},
};

/// The most dictionaries kept in memory. A cache that was joined from shards has one from each
/// shard.
const MAX_KEPT_DICTIONARIES: usize = 64;
const MAX_KEPT_SCRATCHES: usize = 8;
const MAX_KEPT_BUFFER_SIZE: usize = 256 << 10;
/// How many bytes before a result's record are read along with it. A result is written after its
/// new blobs, so this often spares looking them up. A blob that is larger takes far longer to
/// inflate than to find.
const LEAD_SIZE: usize = 4 << 10;

#[derive(Default)]
struct Scratch {
    result: Vec<u8>,
    blob: Vec<u8>,
    context: Option<DCtx<'static>>,
}

/// Reads results, and keeps dictionaries and buffers from one result to the next. No thread waits
/// for those: while another thread holds their lock, it makes its own.
#[derive(Default)]
pub struct ResultReader {
    dictionaries: RwLock<BTreeMap<Hash, Arc<DDict<'static>>>>,
    scratches: Mutex<Vec<Scratch>>,
}

impl ResultReader {
    /// Replaces `out` with the result whose record is `entry`.
    pub fn assemble(&self, view: &View, entry: &Entry, out: &mut Compiled) -> Result<()> {
        let kept = self.scratches.try_lock().ok().and_then(|mut kept| kept.pop());
        let mut scratch = kept.unwrap_or_default();
        let assembled = self.assemble_in(&mut scratch, view, entry, out);
        if scratch.result.len() + scratch.blob.len() <= MAX_KEPT_BUFFER_SIZE
            && let Ok(mut kept) = self.scratches.try_lock()
            && kept.len() < MAX_KEPT_SCRATCHES
        {
            kept.push(scratch);
        }
        assembled
    }

    fn assemble_in(
        &self,
        scratch: &mut Scratch,
        view: &View,
        entry: &Entry,
        out: &mut Compiled,
    ) -> Result<()> {
        let damaged = || view.log.damaged(entry.offset);
        let (lead, value) = view.log.read_with_lead(entry, LEAD_SIZE, &mut scratch.result)?;
        let (mut count, mut room) = (0, MAX_INFLATED);
        for key in Stored::parse(entry.class, value).ok_or_else(damaged)?.blobs() {
            let key = key.filter(|_| count < MAX_BINARIES).ok_or_else(damaged)?;
            if out.binaries.len() == count {
                out.binaries.push(Binary::default());
            }
            let binary = &mut out.binaries[count];
            let mut fill = |value: &[u8]| {
                let Some(blob) = Blob::parse(value).filter(|it| it.compressed.size <= room) else {
                    return Ok(None);
                };
                blob.driver_key.clone_into(&mut binary.key);
                self.decompress(view, &blob.compressed, &mut scratch.context, &mut binary.data)
            };
            if view.log.find_in(lead, entry.offset, key).map_or(Ok(None), &mut fill)?.is_none() {
                let blob = view.find(key)?.ok_or_else(damaged)?;
                fill(view.log.read(&blob, &mut scratch.blob)?)?.ok_or_else(damaged)?;
            }
            room -= binary.data.len();
            count += 1;
        }
        out.binaries.truncate(count);
        Ok(())
    }

    /// Replaces `out` with the data, or gives `None` if it or its dictionary is damaged.
    pub fn decompress(
        &self,
        view: &View,
        compressed: &Compressed,
        context: &mut Option<DCtx<'static>>,
        out: &mut Vec<u8>,
    ) -> Result<Option<()>> {
        let Some(id) = compressed.dictionary else { return Ok(compressed.decompress(out)) };
        let context = context.get_or_insert_with(DCtx::create);
        Ok(self
            .dictionary(view, id)?
            .and_then(|tables| compressed.decompress_with(context, &tables, out)))
    }

    fn dictionary(&self, view: &View, id: Hash) -> Result<Option<Arc<DDict<'static>>>> {
        if let Some(known) = self.dictionaries.try_read().ok().and_then(|it| it.get(&id).cloned()) {
            return Ok(Some(known));
        }
        for key in dictionary::keys(id) {
            let bytes = intact(view.get(key, |_, value| dictionary::parse(id, value)))?.flatten();
            if let Some(tables) = bytes.and_then(|bytes| DDict::try_create(&bytes)).map(Arc::new) {
                if let Ok(mut known) = self.dictionaries.try_write() {
                    if known.len() == MAX_KEPT_DICTIONARIES {
                        known.clear();
                    }
                    known.insert(id, Arc::clone(&tables));
                }
                return Ok(Some(tables));
            }
        }
        Ok(None)
    }
}

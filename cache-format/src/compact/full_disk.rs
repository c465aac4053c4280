//! Compacting where the new file does not fit beside the old one.
//!
//! The space of the results that are to be dropped is given back first. No other record is touched,
//! so a compaction that is cut short leaves a cache that has lost only results.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use super::{Compaction, Plan, Policy, copy, remaining_parts};
use crate::{
    Folder, Result, Writer,
    file::{
        CacheLocation, Entry, Log, Scanner, Table,
        header::{self, Header, START},
    },
    index,
    read::View,
};

/// File systems give space back in aligned blocks of this many bytes.
const BLOCK_SIZE: u64 = 4096;
/// The bytes that a new file may have beyond its plan's estimate: its manifest, padding, and the
/// unused rest of its last block.
const ESTIMATE_MARGIN: u64 = 4 * BLOCK_SIZE;

impl Writer {
    /// As [`compact`](Self::compact), on a disk that has only `free` bytes left. `None`, with
    /// nothing changed, if the results that `policy` drops would not make room for the new file.
    /// A damaged record that the new file needs is an error, also with nothing changed.
    pub fn compact_on_full_disk(
        &mut self,
        policy: &Policy,
        free: u64,
    ) -> Result<Option<Compaction>> {
        self.commit()?;
        let view = Arc::new(View::open(self.store.log().clone(), false)?);
        let plan = Plan::make(&view, policy, &remaining_parts(&self.folder)?)?;
        let dropped = dropped_blocks(&view, &plan)?;
        let room = free + dropped.iter().map(|range| range.end - range.start).sum::<u64>();
        // A large index is also written to a temporary file, to be sorted.
        let sorting = index::size_for(plan.kept.len() as u64);
        if room < plan.summary.size_after + sorting + ESTIMATE_MARGIN {
            return Ok(None);
        }
        let compacted = self.abandon_on_error(|writer| {
            let staged = writer.location.stage()?;
            dropped.into_iter().for_each(|range| view.log.storage.free(range));
            // Some file systems reuse the space only after a sync.
            view.log.sync()?;
            let store = copy::copy(&view, &plan, BTreeMap::new(), staged, writer.folder.path())?;
            writer.location.publish()?;
            let size_after = store.file.end();
            writer.switch_to(store);
            Ok(Some(Compaction { size_after, ..plan.summary }))
        });
        self.location.discard();
        compacted
    }
}

impl Folder {
    /// Gives back the space of all of the cache's results, without writing to it. This is for a
    /// damaged cache whose repair lacks room, and the repair must follow. It does nothing while
    /// another process has the cache's lock.
    pub fn free_space_of_results(&self) -> Result<()> {
        let (Some(_lock), Some(storage)) = (self.lock(false)?, self.open()?) else { return Ok(()) };
        let mut log = Log::new(storage, self.cache());
        log.marker = match header::read(&log)? {
            Header::Committed { latest, .. } => latest.marker,
            Header::Lost(Some(marker)) => marker,
            Header::Lost(None) | Header::Empty => return Ok(()),
        };
        let blocks = blocks_of_results(&log, log.size()?, |_| false)?;
        blocks.into_iter().for_each(|range| log.storage.free(range));
        log.sync()
    }
}

/// The whole blocks that hold nothing but blobs and outcomes which `plan` does not copy. Fails if a
/// record that it does copy is damaged.
fn dropped_blocks(view: &View, plan: &Plan) -> Result<Vec<Range<u64>>> {
    let mut to_copy = plan.kept.iter().peekable();
    let is_kept = |entry: &Entry| to_copy.next_if_eq(&&entry.offset).is_some();
    let blocks = blocks_of_results(&view.log, view.end, is_kept)?;
    to_copy.next().map_or(Ok(blocks), |&offset| Err(view.log.damaged(offset)))
}

/// The whole blocks before `end` that hold nothing but blobs and outcomes which are not kept.
/// `is_kept` is asked about every intact record, in the file's order.
fn blocks_of_results(
    log: &Log,
    end: u64,
    mut is_kept: impl FnMut(&Entry) -> bool,
) -> Result<Vec<Range<u64>>> {
    let mut runs: Vec<Range<u64>> = Vec::new();
    let mut scanner = Scanner::new(log, START..end);
    while let Some((entry, _)) = scanner.next()? {
        if !is_kept(&entry) && matches!(entry.key.table, Table::Blob | Table::Outcome) {
            match runs.last_mut().filter(|run| run.end == entry.offset) {
                Some(run) => run.end = entry.end(),
                None => runs.push(entry.offset..entry.end()),
            }
        }
    }
    let blocks =
        |run: Range<u64>| run.start.next_multiple_of(BLOCK_SIZE)..run.end / BLOCK_SIZE * BLOCK_SIZE;
    Ok(runs.into_iter().map(blocks).filter(|range| !range.is_empty()).collect())
}

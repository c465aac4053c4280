//! Compacting where the new file does not fit beside the old one.
//!
//! The space of the results that are to be dropped is given back first. No other record is touched,
//! so a compaction that is cut short leaves a cache that has lost only results.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use super::{Compaction, Plan, Policy, copy, remaining_parts};
use crate::{
    Result, Writer,
    file::{Scanner, Table, header::START},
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

/// The whole blocks that hold nothing but blobs and outcomes which `plan` does not copy.
fn dropped_blocks(view: &View, plan: &Plan) -> Result<Vec<Range<u64>>> {
    let mut runs: Vec<Range<u64>> = Vec::new();
    let mut scanner = Scanner::new(&view.log, START..view.end);
    while let Some((entry, _)) = scanner.next()? {
        if matches!(entry.key.table, Table::Blob | Table::Outcome)
            && plan.kept.binary_search(&entry.offset).is_err()
        {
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

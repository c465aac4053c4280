//! What has been added to a cache since an earlier commit, found without reading the rest.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use vkwarm_recipe::Hash;

use super::Snapshot;
use crate::{
    Result,
    file::{REMOVED, Scanner, Table},
};

/// The end of one commit in one file. A compaction makes another file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    marker: [u8; 8],
    end: u64,
}

impl Snapshot {
    /// Where this commit ends.
    pub fn position(&self) -> Position {
        let view = self.view();
        Position { marker: view.log.marker.0, end: view.end }
    }

    /// The pipelines that are new since `earlier`, if there are at most `limit` and nothing else has
    /// changed that could bear on the work for other pipelines.
    pub fn only_additions_since(
        &self,
        earlier: Position,
        limit: usize,
    ) -> Result<Option<BTreeSet<Hash>>> {
        let view = self.view();
        if earlier.marker != view.log.marker.0 || earlier.end > view.end {
            return Ok(None);
        }
        let (mut objects, mut used) = (BTreeSet::new(), BTreeSet::new());
        let (mut scanner, mut end) = (Scanner::new(&view.log, earlier.end..view.end), earlier.end);
        while let Some((entry, _)) = scanner.next()? {
            let is_after_damage = std::mem::replace(&mut end, entry.end()) != entry.offset;
            match entry.key.table {
                _ if is_after_damage || used.len() > limit => return Ok(None),
                Table::Note | Table::Progress | Table::Page | Table::Manifest | Table::Padding => {}
                _ if entry.class == REMOVED => return Ok(None),
                Table::Object => drop(objects.insert(entry.key.hash)),
                Table::Usage => drop(used.insert(entry.key.hash)),
                Table::ShaderUse | Table::Stamp | Table::Verdict | Table::Identifier => {}
                _ => return Ok(None),
            }
        }
        // A usage whose recipe is not new too is a change to a pipeline that was here before.
        Ok((end == view.end && used.is_subset(&objects)).then_some(used))
    }
}

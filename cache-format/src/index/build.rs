//! Writing a segment from sorted entries, with one open page for each level.

use super::{
    Segment,
    page::{self, ENTRY, FULL},
};
use crate::{
    Result,
    file::{Appender, Entry, Table},
};

/// Writes `entries` out as a segment, unless there are none.
pub fn build(
    file: &mut Appender,
    entries: impl Iterator<Item = Result<Entry>>,
) -> Result<Option<Segment>> {
    let mut tree = Tree { file, levels: Vec::new() };
    let mut count = 0;
    for entry in entries {
        tree.push(0, &entry?)?;
        count += 1;
    }
    let mut level = 0;
    while level + 1 < tree.levels.len() {
        tree.close(level)?;
        level += 1;
    }
    if count == 0 {
        return Ok(None);
    }
    let root = tree.write(level)?;
    file.flush()?;
    let (root_offset, root_length) = (root.offset, root.length);
    Ok(Some(Segment { root_offset, root_length, height: root.class, entries: count }))
}

struct Tree<'a> {
    file: &'a mut Appender,
    /// The open page of each level, leaves first. None is empty between pushes.
    levels: Vec<Vec<u8>>,
}

impl Tree<'_> {
    fn push(&mut self, level: usize, entry: &Entry) -> Result<()> {
        match self.levels.get(level) {
            None => self.levels.push(Vec::with_capacity(FULL)),
            Some(page) if page.len() == FULL => self.close(level)?,
            Some(_) => {}
        }
        page::encode(entry, &mut self.levels[level]);
        Ok(())
    }

    fn write(&mut self, level: usize) -> Result<Entry> {
        self.file.append(Table::Page.unnamed(), level as u8, &[&self.levels[level]])
    }

    fn close(&mut self, level: usize) -> Result<()> {
        let place = self.write(level)?;
        let first = page::decode(&self.levels[level][..ENTRY]).expect("it was encoded here");
        self.levels[level].clear();
        self.push(level + 1, &Entry { key: first.key, ..place })
    }
}

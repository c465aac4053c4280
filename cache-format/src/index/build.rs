//! Writing segments from sorted entries, with one open page for each level.

use std::iter;

use super::{
    Segment,
    page::{self, ENTRY_SIZE, PAGE_SIZE},
};
use crate::{
    Result,
    file::{Appender, Entry, Table},
};

/// Writes `entries` out as one segment for each table. They can be read once `file` is flushed.
pub fn build(
    file: &mut Appender,
    entries: impl Iterator<Item = Result<Entry>>,
) -> Result<Vec<Segment>> {
    let (mut entries, mut segments) = (entries.peekable(), Vec::new());
    while let Some(first) = entries.next().transpose()? {
        let table = first.key.table;
        let is_own = |it: &Result<Entry>| it.as_ref().map_or(true, |it| it.key.table == table);
        let rest = iter::from_fn(|| entries.next_if(is_own));
        segments.push(segment(file, table, iter::once(Ok(first)).chain(rest))?);
    }
    Ok(segments)
}

fn segment(
    file: &mut Appender,
    table: Table,
    entries: impl Iterator<Item = Result<Entry>>,
) -> Result<Segment> {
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
    let root = tree.write(level)?;
    let (root_offset, root_length) = (root.offset, root.length);
    Ok(Segment { table, root_offset, root_length, height: root.class, entries: count })
}

struct Tree<'a> {
    file: &'a mut Appender,
    /// The page that is being filled at each level, leaves first. No page is empty between pushes.
    levels: Vec<Vec<u8>>,
}

impl Tree<'_> {
    fn push(&mut self, level: usize, entry: &Entry) -> Result<()> {
        match self.levels.get(level) {
            None => self.levels.push(Vec::with_capacity(PAGE_SIZE)),
            Some(page) if page.len() == PAGE_SIZE => self.close(level)?,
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
        let first = page::decode(&self.levels[level][..ENTRY_SIZE]).expect("it was encoded here");
        self.levels[level].clear();
        self.push(level + 1, &Entry { key: first.key, ..place })
    }
}

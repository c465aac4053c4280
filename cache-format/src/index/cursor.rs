//! Walking segments in key order.

use std::iter;

use super::{
    Segment,
    page::{self, Page},
};
use crate::{
    Result,
    file::{Entry, Key, Log, Table},
};

/// Entries in key order, each key once.
pub type Run<'a> = Box<dyn Iterator<Item = Result<Entry>> + Send + 'a>;

struct Cursor {
    log: Log,
    table: Table,
    /// The page to enter next.
    below: Option<Entry>,
    /// The open pages from the root down, each with the place of its next entry.
    path: Vec<(Entry, Page, usize)>,
    last: Option<Key>,
}

pub fn run(log: &Log, segment: &Segment) -> Run<'static> {
    let (table, below) = (segment.table, Some(segment.root()));
    let mut cursor = Cursor { log: log.clone(), table, below, path: Vec::new(), last: None };
    Box::new(iter::from_fn(move || cursor.advance().transpose()))
}

impl Cursor {
    fn advance(&mut self) -> Result<Option<Entry>> {
        loop {
            if let Some(place) = self.below.take() {
                self.path.push((place, Page::read(&self.log, &place)?, 0));
            }
            let Some((place, page, next)) = self.path.last_mut() else { return Ok(None) };
            let Some(entry) = page.entry(*next) else {
                if *next == 0 {
                    return Err(self.log.damaged(place.offset));
                }
                self.path.pop();
                continue;
            };
            *next += 1;
            if entry.key.table != self.table {
                return Err(self.log.damaged(place.offset));
            } else if place.class > 0 {
                self.below = Some(page::child_of(place, &entry));
            } else if self.last.replace(entry.key).is_some_and(|it| it.rank() >= entry.key.rank()) {
                // Keys must rise strictly. In a forged file, pages that share children could
                // otherwise make a walk exponentially long.
                return Err(self.log.damaged(place.offset));
            } else {
                return Ok(Some(entry));
            }
        }
    }
}

/// Yields all entries of each run in turn, and ends after the first error.
pub fn chain(runs: Vec<Run<'_>>) -> Run<'_> {
    let until_error = |has_failed: &mut bool, entry: Result<Entry>| {
        let entry = (!*has_failed).then_some(entry)?;
        *has_failed = entry.is_err();
        Some(entry)
    };
    Box::new(runs.into_iter().flatten().scan(false, until_error).fuse())
}

/// Joins runs, given oldest first, into one with the newest entry of each key. It ends after an
/// error.
pub fn newest_of<'a>(runs: Vec<Run<'a>>) -> Run<'a> {
    let mut runs: Vec<_> = runs.into_iter().map(|run| (run.fuse(), None::<Entry>)).collect();
    Box::new(iter::from_fn(move || {
        let mut least: Option<Entry> = None;
        for (run, head) in &mut runs {
            if head.is_none() {
                match run.next().transpose() {
                    Ok(next) => *head = next,
                    Err(error) => {
                        runs.clear();
                        return Some(Err(error));
                    }
                }
            }
            if head.is_some_and(|head| least.is_none_or(|it| head.key.rank() <= it.key.rank())) {
                least = *head;
            }
        }
        let least = least?;
        for (_, head) in &mut runs {
            head.take_if(|head| head.key == least.key);
        }
        Some(Ok(least))
    }))
}

//! What can be learned of a folder's parts, or done with them, without writing to the cache.

use std::{collections::BTreeSet, fs, io};

use vkwarm_recipe::Hash;

use super::{Part, PartRecord, Role, START};
use crate::{
    Error, Folder, Record, Result,
    file::{Scanner, frame::HEAD_SIZE},
    limits::MAX_RECORD,
};

impl Part {
    /// Whether a process still has the part open for writing.
    pub fn is_live(&self) -> bool {
        matches!(self.open(), Ok(Some(open)) if open.live)
    }

    fn why_unreadable(&self) -> Option<Error> {
        match self.open() {
            Ok(open) => Some(Error::Newer { path: self.path().into(), version: open?.newer? }),
            Err(error) => Some(error),
        }
    }

    /// The pipelines whose use the part records.
    pub fn used_pipelines(&self) -> Result<BTreeSet<Hash>> {
        let mut used = BTreeSet::new();
        let open = self.open()?.filter(|open| self.role() == Role::Layer && open.newer.is_none());
        let Some((log, size)) = open.and_then(|it| Some((it.log?, it.size))) else {
            return Ok(used);
        };
        let mut scanner = Scanner::new(&log, START..size).with_max_gap(2 * MAX_RECORD as u64);
        while let Some((entry, record)) = scanner.next()? {
            if let Some(PartRecord::Other(record)) = PartRecord::parse(&entry, &record[HEAD_SIZE..])
                && let Record::Usage { identity, .. } = *record
            {
                used.insert(identity);
            }
        }
        Ok(used)
    }
}

impl Folder {
    /// Why each file that has a part's name, and that merging passes over, cannot be read.
    pub fn unreadable_parts(&self) -> Vec<Error> {
        let parts = self.parts().unwrap_or_default();
        let mut errors: Vec<_> = parts.iter().filter_map(Part::why_unreadable).collect();
        for entry in fs::read_dir(self.parts_path()).into_iter().flatten().flatten() {
            if entry.file_name().to_str().and_then(Role::parse).is_some()
                && entry.file_type().is_ok_and(|it| !it.is_file())
            {
                let cause = io::Error::other("it is not a plain file; remove it");
                errors.push(Error::io("open", &entry.path())(cause));
            }
        }
        errors
    }

    /// Deletes the parts of workers that have ended. They hold nothing that cannot be made again.
    pub fn delete_finished_worker_parts(&self) {
        for part in self.parts().unwrap_or_default() {
            if part.role() != Role::Layer && !part.is_live() {
                let _ = fs::remove_file(part.path());
            }
        }
    }
}

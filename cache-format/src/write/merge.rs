//! Taking the records of parts into the cache.

use std::{fs, fs::File, path::PathBuf, sync::Arc};

use vkwarm_recipe::Hash;

use super::{Writer, rules::Uses};
use crate::{
    Part, Record, Result,
    file::{Scanner, Table, frame::HEAD},
    limits::MAX_RECORD,
    os,
    part::{self, Proposal, Role},
};

/// What merging did. It is saved by the next commit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Merged {
    /// The variant and identity of each result that was read, new or not.
    pub results: Vec<(Hash, Hash)>,
    /// How many records changed the cache.
    pub changed: u64,
    /// How many were malformed, past a limit, or not allowed in their part.
    pub refused: u64,
    /// How many bytes held no intact record, such as the cut-off end of a killed process's part.
    pub damaged_bytes: u64,
    /// How many parts are still being written.
    pub live_parts: u64,
}

/// A part that was merged up to `merged`.
pub struct Consumed {
    path: PathBuf,
    file: Arc<File>,
    merged: u64,
    finished: bool,
}

impl Consumed {
    /// Frees its space. A failure loses nothing: the cache remembers how far it has read.
    pub fn release(self) {
        if self.finished {
            let _ = fs::remove_file(&self.path);
        } else {
            os::release(&self.file, part::START..self.merged);
        }
    }
}

/// Each part holds a descriptor until the commit, and a process has only so many.
const MAX_OPEN_PARTS: usize = 64;

impl Writer {
    /// Merges what is new in a part. The next commit deletes it, if its writer had closed it.
    /// A part that is gone was merged by another process, and gives nothing.
    pub fn merge_part(&mut self, part: &Part) -> Result<Merged> {
        let mut merged = Merged::default();
        self.guarded(|writer| writer.merge_into(part, &mut merged))?;
        Ok(merged)
    }

    /// Merges what is new in every part of the folder, commits, and deletes the finished ones.
    pub fn merge_all(&mut self) -> Result<Merged> {
        let mut merged = Merged::default();
        self.folder.sweep();
        for parts in self.folder.parts()?.chunks(MAX_OPEN_PARTS) {
            self.guarded(|it| parts.iter().try_for_each(|part| it.merge_into(part, &mut merged)))?;
            self.commit()?;
        }
        self.commit()?;
        Ok(merged)
    }

    fn merge_into(&mut self, part: &Part, merged: &mut Merged) -> Result<()> {
        let Some(open) = part.open()? else { return Ok(()) };
        merged.live_parts += u64::from(open.live);
        // Its results would be refused now, and are good once it has a variant.
        if open.live && part.role() == Role::Worker(None) || open.newer {
            return Ok(());
        }
        let key = Table::Progress.key(part.id());
        let start = self.store.decoded::<u64>(key)?.unwrap_or(part::START);
        let mut end = start;
        if let Some(log) = &open.log {
            let mut scanner =
                Scanner::new(log, start..open.size).giving_up_after(2 * MAX_RECORD as u64);
            while let Some((entry, record)) = scanner.next()? {
                merged.damaged_bytes += entry.offset - end;
                end = entry.end();
                let proposal = Proposal::parse(&entry, &record[HEAD..]);
                match proposal.filter(|it| part.role().allows(it)).map(|it| self.accept(it, merged))
                {
                    Some(Ok(changed)) => merged.changed += u64::from(changed),
                    Some(Err(error)) if !error.is_refusal() => return Err(error),
                    _ => merged.refused += 1,
                }
            }
        }
        merged.changed += self.write_queued()?;
        if end > start {
            self.overwrite(key, &end)?;
        }
        if !open.live {
            merged.damaged_bytes += open.size.saturating_sub(end);
        }
        // A layer's part is kept whole while it lives: if the cache is deleted, it is all there is.
        if !open.live || end > start && part.role() != Role::Layer {
            let path = part.path().to_owned();
            self.consumed.push(Consumed {
                path,
                file: open.file,
                merged: end,
                finished: !open.live,
            });
        }
        Ok(())
    }

    fn accept(&mut self, proposal: Proposal, merged: &mut Merged) -> Result<bool> {
        match proposal {
            Proposal::Object { kind, hash, bytes } => self.put_recaptured(kind, hash, bytes),
            Proposal::Result { variant, identity, binaries } => {
                let identity = self.current_name(identity)?;
                self.queue_result(variant, identity, &binaries)?;
                merged.results.push((variant, identity));
                // It is counted when it is written.
                Ok(false)
            }
            Proposal::Other(record) => match *record {
                Record::Outcome { variant, identity, .. } => {
                    let identity = self.current_name(identity)?;
                    self.withdraw(variant, identity)
                }
                Record::Usage { identity, usage } => {
                    let identity = self.current_name(identity)?;
                    self.apply(&Record::Usage { identity, usage }, Uses::Added)
                }
                record => self.apply(&record, Uses::Added),
            },
        }
    }
}

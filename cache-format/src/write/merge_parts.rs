//! Merging the parts that workers and the layer wrote into the cache.

use vkwarm_recipe::Hash;

use super::{Writer, merge_rules::UseCountMerge, merged_part::MergedPart};
use crate::{
    Part, PartDamage, Record, Result, Served,
    file::{
        Log, Scanner, Table,
        frame::{self, HEAD_SIZE},
    },
    limits::MAX_RECORD,
    part::{self, PartRecord, Role},
    part_damage, values,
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

/// The most parts that are merged in one commit. Each holds a file descriptor until the commit.
const MAX_OPEN_PARTS: usize = 64;

impl Writer {
    /// Merges what is new in a part. The next commit deletes it, if its writer had closed it.
    /// A part that is gone was merged by another process, and gives nothing.
    pub fn merge_part(&mut self, part: &Part) -> Result<Merged> {
        let mut merged = Merged::default();
        self.abandon_on_error(|writer| writer.merge_into(part, &mut merged))?;
        Ok(merged)
    }

    /// Merges what is new in every part of the folder, commits, and deletes the finished ones.
    pub fn merge_all(&mut self) -> Result<Merged> {
        let mut merged = Merged::default();
        self.folder.delete_abandoned_parts();
        for parts in self.folder.parts()?.chunks(MAX_OPEN_PARTS) {
            self.abandon_on_error(|it| {
                parts.iter().try_for_each(|part| it.merge_into(part, &mut merged))
            })?;
            self.commit()?;
        }
        self.commit()?;
        Ok(merged)
    }

    fn merge_into(&mut self, part: &Part, merged: &mut Merged) -> Result<()> {
        // A part that cannot be opened stays where it is, and `Folder::unreadable_parts` lists it.
        let Ok(Some(open)) = part.open() else { return Ok(()) };
        merged.live_parts += u64::from(open.live);
        // A live worker's part with no variant yet is left for later: its results would be refused
        // now, and are allowed once it has one. A part of a newer format is left for a later
        // vkwarm.
        if open.live && part.role() == Role::Worker(None) || open.newer.is_some() {
            return Ok(());
        }
        let key = Table::Progress.key(part.id());
        let start = self.store.decoded::<u64>(key)?.unwrap_or(part::START);
        let (mut end, mut damage) = (start, PartDamage::default());
        if let Some(log) = &open.log {
            if !open.live && part.role() == Role::Layer {
                merged.changed += self.restore_recordings(log, start.min(open.size))?;
            }
            let mut scanner =
                Scanner::new(log, start..open.size).with_max_gap(2 * MAX_RECORD as u64);
            while let Some((entry, record)) = scanner.next()? {
                merged.damaged_bytes += entry.offset - end;
                damage.add_stretch(entry.offset - end);
                end = entry.end();
                let part_record = PartRecord::parse(&entry, &record[HEAD_SIZE..]);
                match part_record
                    .filter(|it| part.role().allows(it))
                    .map(|it| self.accept(it, merged))
                {
                    Some(Ok(changed)) => merged.changed += u64::from(changed),
                    Some(Err(error)) if !error.is_refusal() => return Err(error),
                    _ => merged.refused += 1,
                }
            }
        }
        merged.changed += self.write_queued()?;
        if !open.live && open.size > end {
            merged.damaged_bytes += open.size - end;
            // Workers are killed as a matter of course, and an unfinished result is compiled again.
            if part.role() == Role::Layer || !is_cut_off(open.log.as_ref(), end, open.size)? {
                damage.add_stretch(open.size - end);
                // If the part outlasts this commit, the next merge must not count its end again.
                end = open.size;
            }
        }
        if damage.records > 0 {
            let note: Option<(String, Vec<u8>)> =
                self.store.decoded(values::note_key(part_damage::NOTE))?;
            self.put(&damage.added_to(note.map(|(_, value)| value)))?;
        }
        if end > start {
            self.overwrite(key, &end)?;
        }
        // A layer's part is kept whole while it is live: if the cache is deleted, the part is the
        // only copy of that launch's recordings.
        if !open.live || end > start && part.role() != Role::Layer {
            let path = part.path().to_owned();
            self.merged_parts.push(MergedPart {
                path,
                file: open.file,
                merged: end,
                finished: !open.live,
            });
        }
        Ok(())
    }

    /// Puts back the recordings that were merged from before `end` in a layer's part, and that the
    /// cache has lost since. The part is about to be deleted, and may hold their only good copy.
    /// Returns how many records that changed.
    fn restore_recordings(&mut self, log: &Log, end: u64) -> Result<u64> {
        let mut scanner = Scanner::new(log, part::START..end).with_max_gap(2 * MAX_RECORD as u64);
        let mut changed = 0;
        while let Some((entry, record)) = scanner.next()? {
            let put = match PartRecord::parse(&entry, &record[HEAD_SIZE..]) {
                Some(PartRecord::Object { kind, hash, bytes }) => {
                    self.put_recaptured(kind, hash, bytes)
                }
                Some(PartRecord::Other(record)) => match *record {
                    Record::Usage { identity, usage } => {
                        let identity = self.current_name(identity)?;
                        self.apply(&Record::Usage { identity, usage }, UseCountMerge::Larger)
                    }
                    Record::ShaderUse { .. } | Record::Profile(_) | Record::Generation(_) => {
                        self.apply(&record, UseCountMerge::Larger)
                    }
                    _ => continue,
                },
                _ => continue,
            };
            match put {
                Err(error) if !error.is_refusal() => return Err(error),
                put => changed += u64::from(put.unwrap_or(false)),
            }
        }
        Ok(changed)
    }

    fn accept(&mut self, part_record: PartRecord, merged: &mut Merged) -> Result<bool> {
        match part_record {
            PartRecord::Object { kind, hash, bytes } => self.put_recaptured(kind, hash, bytes),
            PartRecord::Result { variant, identity, binaries } => {
                let identity = self.current_name(identity)?;
                self.queue_result(variant, identity, &binaries)?;
                merged.results.push((variant, identity));
                // A queued result is counted as a change when the queue is written.
                Ok(false)
            }
            PartRecord::Other(record) => match *record {
                Record::Outcome { variant, identity, .. } => {
                    let identity = self.current_name(identity)?;
                    self.withdraw(variant, identity)
                }
                Record::Usage { identity, usage } => {
                    let identity = self.current_name(identity)?;
                    self.apply(&Record::Usage { identity, usage }, UseCountMerge::Added)
                }
                Record::Note { key, value: Some(value) } if key == Served::NOTE => {
                    values::decode(&value).map_or(Ok(false), |served| self.mark_used(&served))
                }
                record => self.apply(&record, UseCountMerge::Added),
            },
        }
    }
}

/// Whether the bytes from `offset` to the end of a part of `size` bytes are the start of one record.
fn is_cut_off(log: Option<&Log>, offset: u64, size: u64) -> Result<bool> {
    let Some(log) = log else { return Ok(false) };
    let mut head = [0; HEAD_SIZE];
    let is_head_whole = log.read_at(&mut head, offset)? == HEAD_SIZE;
    Ok(!is_head_whole
        || frame::parse_head(log.marker, offset, &head).is_some_and(|it| it.end() > size))
}

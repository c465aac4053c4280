//! Copying the planned records to a new file, front to back.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use vkwarm_recipe::Hash;

use super::{new_index::NewIndex, plan::Plan};
use crate::{
    Result,
    file::{Entry, Key, Log, Scanner, Storage, Table, frame::HEAD_SIZE, header::START},
    manifest::Manifest,
    read::View,
    values::{
        self,
        blob::{self, Blob},
        compressed::{Compressor, LZ4},
        dictionary::{self, COMPACTION_LEVEL, Encoder},
        outcome::EVICTED,
        rules_note,
    },
    write::KeyValueStore,
};

/// The stamp and bytes of each dictionary, by id.
type Dictionaries = BTreeMap<Hash, (Hash, Vec<u8>)>;

/// Writes the records that `plan` keeps to `storage`, and commits the new file. `trained` has each
/// stamp's newly trained dictionary, or `None` if training failed. Temporary files go in `folder`.
pub fn copy(
    view: &View,
    plan: &Plan,
    trained: BTreeMap<Hash, Option<Vec<u8>>>,
    storage: Arc<dyn Storage>,
    folder: &Path,
) -> Result<KeyValueStore> {
    let mut manifest = Manifest { revision: view.revision, ..Manifest::default() };
    if plan.summary.forgotten + plan.summary.dropped_objects > 0 {
        manifest.revision.note_change(Table::Usage);
    }
    if plan.summary.evicted + plan.summary.dropped_outcomes > 0 {
        manifest.revision.note_change(Table::Outcome);
    }
    let mut copier = Copier {
        store: KeyValueStore::new(Log::new(storage, &view.log.path), None, manifest, START),
        index: NewIndex::new(folder)?,
        encoders: encoders(view, plan)?,
        compressor: Compressor::default(),
    };
    let mut dictionaries = plan.dictionaries.clone();
    for (stamp, bytes) in trained {
        let encoder = bytes.and_then(|bytes| Encoder::new(bytes, COMPACTION_LEVEL));
        let id = encoder.as_ref().map(|it| it.id);
        copier.write(Table::Training.key(stamp), 0, &values::encode(&id))?;
        dictionaries.extend(encoder.as_ref().map(|it| (it.id, (stamp, it.bytes.clone()))));
        copier.encoders.extend(encoder.map(|it| (stamp, it)));
    }
    copier.dictionaries(&dictionaries, 0)?;
    let first_copies_end = copier.store.file.end();
    copier.records(view, plan)?;
    if !dictionaries.is_empty() {
        copier.store.file.leave_gap_after(first_copies_end)?;
        copier.dictionaries(&dictionaries, 1)?;
    }
    let Copier { mut store, index, .. } = copier;
    store.manifest.segments.extend(index.write(&mut store.file)?);
    store.commit()?;
    Ok(store)
}

/// The dictionary that each stamp now compresses with.
fn encoders(view: &View, plan: &Plan) -> Result<BTreeMap<Hash, Encoder>> {
    let mut encoders = BTreeMap::new();
    for (id, (stamp, bytes)) in &plan.dictionaries {
        if view.decoded(Table::Training.key(*stamp))? == Some(Some(*id)) {
            encoders.extend(
                Encoder::new(bytes.clone(), COMPACTION_LEVEL).map(|encoder| (*stamp, encoder)),
            );
        }
    }
    Ok(encoders)
}

struct Copier {
    store: KeyValueStore,
    index: NewIndex,
    encoders: BTreeMap<Hash, Encoder>,
    compressor: Compressor,
}

impl Copier {
    fn dictionaries(&mut self, dictionaries: &Dictionaries, copy: usize) -> Result<()> {
        dictionaries.iter().try_for_each(|(id, (stamp, bytes))| {
            self.write(dictionary::keys(*id)[copy], 0, &dictionary::value(*stamp, bytes))
        })
    }

    fn records(&mut self, view: &View, plan: &Plan) -> Result<()> {
        let mut scanner = Scanner::new(&view.log, START..view.end);
        let mut evicted = plan.evicted.iter().peekable();
        for &offset in &plan.kept {
            let (entry, record) = scanner.at(offset)?.ok_or_else(|| view.log.damaged(offset))?;
            if evicted.next_if_eq(&&offset).is_some() {
                let names = record
                    .get(HEAD_SIZE..HEAD_SIZE + 32)
                    .ok_or_else(|| view.log.damaged(offset))?;
                self.write(entry.key, EVICTED, names)?;
            } else if entry.key == rules_note::key()
                && rules_note::holds(&record[HEAD_SIZE..], view.revision)
            {
                // Dropping recordings changes the revision, but the remaining recipes still follow
                // the present capture rules. So the note is rewritten for the new revision.
                self.write(entry.key, 0, &rules_note::encode(self.store.manifest.revision))?;
            } else if let Some((codec, value)) = self.recode(&entry, &record[HEAD_SIZE..]) {
                self.write(entry.key, codec, &value)?;
            } else {
                let entry = self.store.file.copy(&entry, record)?;
                self.enter(entry, &record[HEAD_SIZE..])?;
            }
        }
        Ok(())
    }

    /// Compresses again a blob that was stored before its stamp had a dictionary.
    fn recode(&mut self, entry: &Entry, value: &[u8]) -> Option<(u8, Vec<u8>)> {
        let is_early = entry.key.table == Table::Blob && entry.class == LZ4;
        let Blob { stamp, driver_key, compressed } = is_early.then(|| Blob::parse(value))??;
        let encoder = self.encoders.get(&stamp)?;
        let (mut data, mut value) = (Vec::new(), Vec::new());
        compressed.decompress(&mut data)?;
        let compressed = self.compressor.compress(&data, Some(encoder));
        blob::encode(stamp, driver_key, compressed, &mut value);
        Some((compressed[0], value))
    }

    fn write(&mut self, key: Key, class: u8, value: &[u8]) -> Result<()> {
        let entry = self.store.file.append(key, class, &[value])?;
        self.enter(entry, value)
    }

    /// Adds a record that has been written to the new file's tally and index.
    fn enter(&mut self, entry: Entry, value: &[u8]) -> Result<()> {
        self.store.manifest.tally.add(&entry, value);
        self.index.add(entry)
    }
}

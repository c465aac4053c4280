//! Copying the planned records to a new file, front to back.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use vkwarm_recipe::Hash;

use super::{new_index::NewIndex, plan::Plan};
use crate::{
    Result,
    file::{Entry, Key, Log, Manifest, Scanner, Storage, Table, frame::HEAD, header::START},
    read::View,
    values::{
        self,
        dictionary::{self, Encoder},
        outcome::EVICTED,
        packed::{LZ4, Packed, Packer},
    },
    write::Store,
};

/// Writes and commits the new file. Temporary files go in `folder`.
pub fn copy(view: &View, plan: &Plan, storage: Arc<dyn Storage>, folder: &Path) -> Result<Store> {
    let mut manifest = Manifest { revision: view.revision, ..Manifest::default() };
    if plan.summary.forgotten + plan.summary.dropped_objects > 0 {
        manifest.revision.note_change(Table::Usage);
    }
    if plan.summary.evicted + plan.summary.dropped_outcomes > 0 {
        manifest.revision.note_change(Table::Outcome);
    }
    let mut copier = Copier {
        store: Store::new(Log::new(storage, &view.log.path), None, manifest, START),
        index: NewIndex::new(folder)?,
        encoders: encoders(view, plan)?,
        packer: Packer::default(),
    };
    copier.dictionaries(plan, 0)?;
    let first_copies_end = copier.store.file.end();
    copier.records(view, plan)?;
    if !plan.dictionaries.is_empty() {
        copier.store.file.leave_gap_after(first_copies_end)?;
        copier.dictionaries(plan, 1)?;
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
            encoders.extend(Encoder::new(bytes.clone()).map(|encoder| (*stamp, encoder)));
        }
    }
    Ok(encoders)
}

struct Copier {
    store: Store,
    index: NewIndex,
    encoders: BTreeMap<Hash, Encoder>,
    packer: Packer,
}

impl Copier {
    fn dictionaries(&mut self, plan: &Plan, copy: usize) -> Result<()> {
        plan.dictionaries.iter().try_for_each(|(id, (stamp, bytes))| {
            self.write(dictionary::keys(*id)[copy], 0, &dictionary::value(*stamp, bytes))
        })
    }

    fn records(&mut self, view: &View, plan: &Plan) -> Result<()> {
        let mut scanner = Scanner::new(&view.log, START..view.end);
        let mut evicted = plan.evicted.iter().peekable();
        for &offset in &plan.kept {
            scanner.skip_to(offset);
            let found = scanner.next()?.filter(|(entry, _)| entry.offset == offset);
            let (entry, record) = found.ok_or_else(|| view.log.damaged(offset))?;
            if evicted.next_if_eq(&&offset).is_some() {
                let names = record.get(HEAD..HEAD + 32).ok_or_else(|| view.log.damaged(offset))?;
                self.write(entry.key, EVICTED, names)?;
            } else if let Some((codec, value)) = self.recode(&entry, &record[HEAD..]) {
                self.write(entry.key, codec, &value)?;
            } else {
                let entry = self.store.file.copy(&entry, record)?;
                self.enter(entry, &record[HEAD..])?;
            }
        }
        Ok(())
    }

    /// Compresses again a blob that was stored before its stamp had a dictionary.
    fn recode(&mut self, entry: &Entry, value: &[u8]) -> Option<(u8, Vec<u8>)> {
        let stamp = values::owner(value)
            .filter(|_| entry.key.table == Table::Blob && entry.class == LZ4)?;
        let encoder = self.encoders.get(&stamp)?;
        let mut data = Vec::new();
        Packed::parse_owned(value)?.unpack(&mut data)?;
        let packed = self.packer.pack(&data, Some(encoder));
        (stamp.0.len() + packed.len() < value.len())
            .then(|| (packed[0], [&stamp.0, packed].concat()))
    }

    fn write(&mut self, key: Key, class: u8, value: &[u8]) -> Result<()> {
        let entry = self.store.file.append(key, class, &[value])?;
        self.enter(entry, value)
    }

    fn enter(&mut self, entry: Entry, value: &[u8]) -> Result<()> {
        self.store.manifest.tally.add(&entry, value);
        self.index.add(entry)
    }
}

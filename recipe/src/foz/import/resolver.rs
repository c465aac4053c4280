//! Converts entries, each after all that it refers to, and yields each object once.

use std::sync::Arc;

use rayon::prelude::*;

use super::{
    compact_set::CompactSet,
    convert::{Conversion, Converted, Converter, Scratch},
    index::{Index, Slot},
    need_sets::NeedSets,
    outcome_table::{Lookup, Outcome, OutcomeTable, Resolved},
    payload_reader::PayloadReader,
};
use crate::foz::{Imported, InputError, container::Name};

pub struct Resolver<'a> {
    files: &'a PayloadReader<'a>,
    index: &'a Index,
    table: OutcomeTable,
    scratch: Scratch,
    yielded: CompactSet,
    pub need_sets: NeedSets,
    /// The objects that the caller has yet to take.
    pub objects: Vec<Imported>,
    /// The archive of each damaged entry that was met.
    pub damaged: Vec<u32>,
    pub pipelines: u64,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a PayloadReader<'a>, index: &'a Index) -> Self {
        let (scratch, yielded, need_sets, objects, damaged, pipelines) = Default::default();
        let table = OutcomeTable::new(index.len());
        Self { files, index, table, scratch, yielded, need_sets, objects, damaged, pipelines }
    }

    /// The outcome of each of `slots`, and the application that its payload names.
    ///
    /// All entries are converted in parallel, against the outcomes that were known before. The few
    /// that refer to anything else are then finished one by one, so the result never depends on
    /// timing.
    pub fn batch(&mut self, slots: &[Slot]) -> Result<Vec<(Outcome, Option<u64>)>, InputError> {
        let converter = Converter {
            files: self.files,
            index: self.index,
            table: &self.table,
            need_sets: &self.need_sets,
        };
        let share = slots.len().div_ceil(4 * rayon::current_num_threads());
        let conversions: Vec<_> = (slots.par_iter().with_min_len(share))
            .map_init(Scratch::default, |scratch, &slot| converter.convert(slot, scratch))
            .collect();
        let finish = |(&slot, conversion): (&Slot, Result<_, _>)| self.finish(slot, conversion?);
        slots.iter().zip(conversions).map(finish).collect()
    }

    /// The outcome of the entry that `name` refers to from `archive`, which is converted if need
    /// be.
    pub fn look_up(&mut self, name: Name, archive: u32) -> Result<Outcome, InputError> {
        loop {
            match self.table.look_up(self.index, name, archive) {
                Lookup::Settled(outcome) => return Ok(outcome),
                Lookup::Wanted(slot) => self.settle(vec![slot])?,
            }
        }
    }

    fn finish(
        &mut self,
        slot: Slot,
        mut conversion: Conversion,
    ) -> Result<(Outcome, Option<u64>), InputError> {
        loop {
            let application = match conversion {
                Conversion::Done(Converted { application, .. }) => application,
                _ => None,
            };
            if let Some(outcome) = self.table.outcome(slot) {
                return Ok((outcome.clone(), application));
            }
            match self.accept(slot, conversion, false) {
                Ok(outcome) => return Ok((outcome, application)),
                Err(wanted) => self.settle(wanted)?,
            }
            conversion = self.convert(slot)?;
        }
    }

    /// Converts the entries on `stack` and all that they refer to, depth first. It does not
    /// recurse, because a chain of references may be as long as the archive.
    fn settle(&mut self, mut stack: Vec<Slot>) -> Result<(), InputError> {
        while let Some(&slot) = stack.last() {
            if self.table.outcome(slot).is_some() {
                stack.pop();
                continue;
            }
            self.table.wait(slot);
            let conversion = self.convert(slot)?;
            if let Err(wanted) = self.accept(slot, conversion, true) {
                stack.extend(wanted);
            }
        }
        Ok(())
    }

    fn convert(&mut self, slot: Slot) -> Result<Conversion, InputError> {
        let converter = Converter {
            files: self.files,
            index: self.index,
            table: &self.table,
            need_sets: &self.need_sets,
        };
        converter.convert(slot, &mut self.scratch)
    }

    /// Records the outcome of a conversion, or fails with the entries that must be converted first.
    /// Nothing refers to most pipelines, so a pipeline's outcome is kept only when `is_wanted`.
    fn accept(
        &mut self,
        slot: Slot,
        conversion: Conversion,
        is_wanted: bool,
    ) -> Result<Outcome, Vec<Slot>> {
        let entry = self.index.entry(slot);
        let (keep, outcome): (bool, Result<_, Arc<str>>) = match conversion {
            Conversion::Waits(wanted) => return Err(wanted),
            Conversion::Done(converted) => (converted.is_library, Ok(self.take(converted))),
            Conversion::Incomplete(cause) => (false, Err(cause)),
            Conversion::Damaged(cause) => {
                self.damaged.push(entry.archive);
                (true, Err(cause))
            }
        };
        if keep || is_wanted || entry.tag.pipeline_kind().is_none() {
            self.table.settle(slot, outcome.clone());
        }
        Ok(outcome)
    }

    fn take(&mut self, converted: Converted) -> Resolved {
        let Converted { objects, known, depth, new_needs, mut known_needs, .. } = converted;
        for (hash, object) in objects {
            if self.yielded.insert(hash) {
                self.pipelines += u64::from(object.kind.is_pipeline());
                self.objects.push(Imported::Object { hash, object });
            }
        }
        known_needs.extend(new_needs.into_iter().map(|(state, it)| self.need_sets.add(state, it)));
        Resolved { known, depth, needs: self.need_sets.union(&known_needs) }
    }
}

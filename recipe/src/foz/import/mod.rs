//! Archives to a stream of objects.
//!
//! `first_pass` reads every entry's header into an `index`, and the links into a `history`.
//! `second_pass` then takes the entries in batches, which the `resolver` has `convert` on all
//! cores. Only the index and a few hashes for each object stay in memory.

mod compact_set;
mod convert;
mod first_pass;
mod history;
mod index;
mod need_sets;
mod outcome_table;
mod payload_reader;
mod resolver;
mod second_pass;

use std::{panic, sync::mpsc, thread};

use self::second_pass::Stop;
use super::{Checkpoint, ImportError, Imported, Inputs, Report, Step};

/// Imports `inputs` as one union, and gives each item to `sink` on the calling thread while other
/// threads read ahead. The same inputs give the same items in the same order.
pub fn import<E>(
    inputs: &Inputs,
    sink: impl FnMut(Imported) -> Result<(), E>,
) -> Result<Report, ImportError<E>> {
    Ok(import_while(inputs, &|| true, sink)?.expect("it was never told to stop"))
}

/// As [`import`], but returns `None` if `should_continue` returns `false` during the first pass
/// over the archives, when `sink` has had no item yet and so could not stop the import. After one
/// `false` it must never return `true`.
pub fn import_while<E>(
    inputs: &Inputs,
    should_continue: &(dyn Fn() -> bool + Sync),
    mut sink: impl FnMut(Imported) -> Result<(), E>,
) -> Result<Option<Report>, ImportError<E>> {
    import_from(inputs, &Checkpoint::default(), should_continue, |step| match step {
        Step::Item(item) => sink(item),
        Step::Reached(_) => Ok(()),
    })
}

/// As [`import_while`], but goes on from the `start` that an earlier import of the same `inputs`
/// had reached. The report counts the broken pipelines of both, and otherwise only what is read now.
pub fn import_from<E>(
    inputs: &Inputs,
    start: &Checkpoint,
    should_continue: &(dyn Fn() -> bool + Sync),
    sink: impl FnMut(Step) -> Result<(), E>,
) -> Result<Option<Report>, ImportError<E>> {
    thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(1);
        let reader =
            scope.spawn(|| second_pass::run(&inputs.archives, start, should_continue, sender));
        batches.into_iter().flatten().try_for_each(sink).map_err(ImportError::Sink)?;
        match reader.join().unwrap_or_else(|payload| panic::resume_unwind(payload)) {
            Ok(report) => Ok(Some(report)),
            Err(Stop::Input(error)) => Err(ImportError::Input(error)),
            Err(Stop::Abandoned) => Ok(None),
        }
    })
}

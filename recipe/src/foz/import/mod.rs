//! Archives to a stream of objects.
//!
//! `survey` reads every entry's header into an `index`, and the links into a `history`. `run` then
//! takes the entries in batches, which the `resolver` has `convert` on all cores. Only the index and
//! a few hashes for each object stay in memory.

mod convert;
mod files;
mod history;
mod index;
mod need_sets;
mod resolver;
mod run;
mod survey;
mod table;

use std::{panic, sync::mpsc, thread};

use self::run::Stop;
use super::{ImportError, Imported, Inputs, Report};

/// Imports `inputs` as one union, and gives each item to `sink` on the calling thread while other
/// threads read ahead. The same inputs give the same items in the same order.
pub fn import<E>(
    inputs: &Inputs,
    sink: impl FnMut(Imported) -> Result<(), E>,
) -> Result<Report, ImportError<E>> {
    Ok(import_while(inputs, &|| true, sink)?.expect("it was never told to stop"))
}

/// As [`import`], but gives `None` if `go_on` says no during the first pass over the archives,
/// before `sink` has had an item to refuse. A no must be final.
pub fn import_while<E>(
    inputs: &Inputs,
    go_on: &(dyn Fn() -> bool + Sync),
    sink: impl FnMut(Imported) -> Result<(), E>,
) -> Result<Option<Report>, ImportError<E>> {
    thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(1);
        let reader = scope.spawn(|| run::run(&inputs.archives, go_on, sender));
        batches.into_iter().flatten().try_for_each(sink).map_err(ImportError::Sink)?;
        match reader.join().unwrap_or_else(|payload| panic::resume_unwind(payload)) {
            Ok(report) => Ok(Some(report)),
            Err(Stop::Input(error)) => Err(ImportError::Input(error)),
            Err(Stop::Abandoned) => Ok(None),
        }
    })
}

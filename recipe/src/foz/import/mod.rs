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
    thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(1);
        let reader = scope.spawn(|| run::run(&inputs.archives, sender));
        batches.into_iter().flatten().try_for_each(sink).map_err(ImportError::Sink)?;
        match reader.join().unwrap_or_else(|payload| panic::resume_unwind(payload)) {
            Ok(report) => Ok(report),
            Err(Stop::Input(error)) => Err(ImportError::Input(error)),
            Err(Stop::Abandoned) => unreachable!("the sink took every batch"),
        }
    })
}

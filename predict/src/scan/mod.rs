//! Finds SPIR-V in a folder: loose, embedded at any offset, or inside zip archives.
//!
//! [`list`] names the files without reading them. The caller drops those that it knows to be
//! unchanged, and gives the rest to [`scan`].

mod events;
mod files;
mod search;
mod stream;
mod zip_archive;

use std::{
    fs,
    ops::ControlFlow,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use rayon::prelude::*;

pub use events::{Event, Problem};
pub use files::{File, Listing, RootError, list};
use search::{Search, Shared};
pub use stream::MAX_MODULE_BYTES;
pub use zip_archive::{INFLATE_ALLOWANCE, MAX_INFLATE_RATIO, MAX_NESTED_BYTES, MAX_NESTING};

/// Searches `files` in parallel, until `on` returns `Break`. Returns whether every file was
/// searched.
///
/// Each thread holds one window of a file, which grows only to fit the module in it.
pub fn scan(files: &[File], on: &(dyn Fn(Event<'_>) -> ControlFlow<()> + Sync)) -> bool {
    let shared = Shared { on, seen: Mutex::default(), stopped: AtomicBool::new(false) };
    files.iter().par_bridge().for_each_init(Vec::new, |window, file| {
        if !shared.stopped.load(Relaxed) {
            Search { shared: &shared, file, window, modules: 0, problem: None }.run();
        }
    });
    !shared.stopped.into_inner()
}

impl Search<'_> {
    fn run(mut self) {
        // The raw bytes are searched first, which also covers the entries that a zip archive stores
        // uncompressed.
        let outcome = fs::File::open(&self.file.path).and_then(|mut opened| {
            self.stream(&mut opened, true)?;
            self.archive_file(opened)
        });
        let problem = outcome.err().map(Problem::Unreadable).or(self.problem.take());
        if !self.is_stopped() {
            self.shared.report(Event::Finished { file: self.file, modules: self.modules, problem });
        }
    }
}

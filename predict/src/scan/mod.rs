//! Finds SPIR-V in a folder: loose, embedded at any offset, or inside zip archives.
//!
//! [`list`] names the files without reading them. The caller drops those that it knows to be
//! unchanged, and gives the rest to [`scan`].

mod archive;
mod files;
mod stream;

use std::{
    collections::HashSet,
    fs, io,
    ops::ControlFlow,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use rayon::prelude::*;
use vkwarm_recipe::Hash;

pub use archive::{INFLATE_ALLOWANCE, MAX_INFLATE_RATIO, MAX_NESTED_BYTES, MAX_NESTING};
pub use files::{File, Listing, RootError, list};
pub use stream::MAX_MODULE_BYTES;

/// What a scan tells its caller, from any of its threads.
#[derive(Debug)]
pub enum Event<'a> {
    /// This many more bytes of the files have been read.
    Read(u64),
    /// A module that this scan has not met before.
    Shader {
        /// The file that holds it.
        file: &'a File,
        /// The hash of `code`.
        hash: Hash,
        /// The module, from its first byte to its last.
        code: &'a [u8],
    },
    /// A file is finished, and all its shaders have been told of.
    Finished {
        /// The file.
        file: &'a File,
        /// How many modules it holds, repeats included.
        modules: u64,
        /// The first reason why some of it was not searched.
        problem: Option<Problem>,
    },
}

/// Why some of a file was not searched.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// The file cannot be read. Another scan may do better, even if the file has not changed.
    #[error("it cannot be read: {0}")]
    Unreadable(io::Error),
    /// A zip archive, or an entry of one, is damaged, encrypted or compressed in an unknown way.
    #[error("part of its zip archive cannot be unpacked: {0}")]
    Archive(String),
    /// A stated limit was reached.
    #[error("it holds {0}")]
    Limit(&'static str),
}

/// Searches `files` in parallel, until `on` breaks off. Says whether it got to the end.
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

struct Shared<'a> {
    on: &'a (dyn Fn(Event<'_>) -> ControlFlow<()> + Sync),
    seen: Mutex<HashSet<Hash>>,
    stopped: AtomicBool,
}

/// The search of one file.
struct Search<'a> {
    shared: &'a Shared<'a>,
    file: &'a File,
    window: &'a mut Vec<u8>,
    modules: u64,
    problem: Option<Problem>,
}

impl Search<'_> {
    fn run(mut self) {
        // Entries that a zip archive stores as they are turn up in the plain search.
        let outcome = fs::File::open(&self.file.path).and_then(|mut opened| {
            self.stream(&mut opened, true)?;
            self.archive_file(opened)
        });
        let problem = outcome.err().map(Problem::Unreadable).or(self.problem.take());
        if !self.is_stopped() {
            self.shared.tell(Event::Finished { file: self.file, modules: self.modules, problem });
        }
    }

    fn note(&mut self, problem: Problem) {
        self.problem.get_or_insert(problem);
    }

    fn is_stopped(&self) -> bool {
        self.shared.stopped.load(Relaxed)
    }
}

impl Shared<'_> {
    fn tell(&self, event: Event<'_>) {
        if (self.on)(event).is_break() {
            self.stopped.store(true, Relaxed);
        }
    }

    fn found(&self, file: &File, code: &[u8]) {
        let hash = Hash::of(code);
        let is_new = self.seen.lock().unwrap_or_else(PoisonError::into_inner).insert(hash);
        if is_new {
            self.tell(Event::Shader { file, hash, code });
        }
    }
}

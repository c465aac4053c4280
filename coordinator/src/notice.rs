//! The warnings and notes that the coordinator sends to the event sink, and their wording.

use vkwarm_store::{
    Cache, LockHolder,
    events::{Event, Message},
    text::count,
    user_file::ConfigError,
};

use crate::error::Error;

/// A warning or note that a run sends while it works.
#[derive(Debug)]
pub enum Notice {
    /// The kernel lacks these parts of the workers' sandbox.
    SandboxGaps(Vec<String>),
    /// Another process compiles the cache for the same stamp.
    WaitingForRun(Cache, LockHolder),
    /// The driver's own disk cache, which held the cache's results, has been cleared.
    DriverCacheCleared(Cache),
    /// This many of the cache's results have no pipeline key, and are compiled again.
    ReplacingUnkeyed(Cache, u64),
    /// The cache has a 32-bit program's pipelines, for which no driver was found.
    No32BitDriver(Cache, Error),
    /// A folder of a target's libraries does not exist.
    LibraryFolderMissing(ConfigError),
    /// The worker with this process id waits for a debugger.
    WaitingForDebugger(u32),
    /// Two targets turned out to have one stamp.
    EqualStamps(String, String),
}

impl Event for Notice {
    fn message(&self) -> Message {
        match self {
            Self::SandboxGaps(gaps) => Message::warning(format_args!(
                "workers are not fully sandboxed: {}",
                gaps.join("; ")
            )),
            Self::DriverCacheCleared(cache) => Message::note(format_args!(
                "the driver's disk cache has been cleared, so {} is compiled again",
                cache.title()
            )),
            Self::WaitingForRun(cache, holder) => Message::note(format_args!(
                "waiting for another vkwarm that compiles {}: {holder}",
                cache.title()
            )),
            Self::ReplacingUnkeyed(cache, results) => Message::note(format_args!(
                "{}: replacing {} that vkwarm 0.1 stored without the driver's pipeline keys, since \
                 they may lack a workaround that the program needs",
                cache.title(),
                count(*results, "result")
            )),
            Self::No32BitDriver(cache, error) => Message::warning(format_args!(
                "{} has a 32-bit program, but {error}",
                cache.title()
            )),
            Self::LibraryFolderMissing(error) => Message::warning(format_args!(
                "{error}; the system's libraries may be used instead"
            )),
            Self::WaitingForDebugger(id) => Message::note(format_args!(
                "worker {id} waits for a debugger, such as `gdb -p {id}`"
            )),
            Self::EqualStamps(first, second) => Message::warning(format_args!(
                "targets {first:?} and {second:?} have the same stamp, and so make one bundle"
            )),
        }
    }
}

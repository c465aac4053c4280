//! What became of one pipeline that the program asked for.

use std::sync::Arc;

use vkwarm_recipe::{Hash, Kind};

/// Why quick-first did not apply to a miss, which was then compiled as usual.
pub type SkipReason = &'static str;

/// One pipeline that the program asked for.
#[derive(Clone)]
pub struct Creation {
    pub kind: Kind,
    pub identity: Option<Hash>,
    pub is_library: bool,
    /// Whether creating it costs compile time, unless it is served.
    pub compiles: bool,
    /// Its handle, or 0 where it has none yet.
    pub handle: u64,
    pub status: CreationStatus,
    /// For a miss under quick-first: whether it was created unoptimised, or why not.
    pub quick: Option<Result<(), SkipReason>>,
    pub nanos: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CreationStatus {
    /// It was made from a stored result.
    Served,
    /// The driver's own cache had it.
    FoundByDriver,
    /// There was no result. The scribe works out why.
    Missed,
    /// Its result was of no use.
    Rejected,
    /// Its result has another pipeline key than this one, which the device gave.
    KeyChanged(Vec<u8>),
    /// It was not looked up, for this reason.
    Passed(Arc<str>),
    /// It needed a compile, which the program did not allow.
    CompileRequired,
    /// The driver gave an error, or the batch ended before it.
    Failed,
    /// An engine handed it over.
    HandedOver,
}

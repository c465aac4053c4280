//! What became of one pipeline that the program asked for.

use std::sync::Arc;

use vkwarm_recipe::{Hash, Kind};

use crate::clock::Span;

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
    /// The pipeline's handle, or 0 if its creation failed or is deferred.
    pub handle: u64,
    pub status: CreationStatus,
    /// For a miss under quick-first: whether it was created unoptimised, or why not.
    pub quick: Option<Result<(), SkipReason>>,
    /// When the creation began, how long it took, and on which thread.
    pub span: Span,
}

/// Where a pipeline came from, or why the program did not get one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CreationStatus {
    /// It was made from a stored result.
    Served,
    /// The driver's own cache had it.
    FoundByDriver,
    /// The cache had no result. `miss_reason` works out why.
    Missed,
    /// Its result was damaged, or the driver did not accept it.
    Rejected,
    /// The device gave this pipeline key, which differs from the one that its result has.
    KeyChanged(Vec<u8>),
    /// It was not looked up, for this reason.
    Passed(Arc<str>),
    /// It needed a compile, which the program did not allow.
    CompileRequired,
    /// The driver gave an error, or the batch ended before it.
    Failed,
    /// An engine handed it over to be recorded, without creating it.
    HandedOver,
}

//! What the program's threads tell the scribe.

use std::sync::{Arc, mpsc::SyncSender};

use vkwarm_recipe::{Hash, Kind, Object};

use crate::{quick::rules::Skip, session::Session};

pub enum Event {
    /// A shader that the cache lacks, or a layout, sampler or render pass.
    Object(Hash, Object),
    /// The program created a shader that the cache has.
    StoredShader(Hash),
    /// The driver gave the program this identifier for a shader.
    Identifier { algorithm: Hash, identifier: Vec<u8>, shader: Hash },
    /// The program asked for a pipeline. With it come its canonical bytes, if it is to be recorded.
    Pipeline(Creation, Option<Vec<u8>>),
    /// A pipeline's result is damaged, or the driver did not take it.
    Rejected(Hash),
    /// The program gave a pipeline a debug name.
    Named { pipeline: u64, name: Arc<str> },
    /// What follows belongs to this session.
    Switch(Arc<Session>),
    /// Someone waits for this.
    Request(Request, SyncSender<bool>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    /// Only answer.
    Drain,
    /// Write everything out, and look at the cache again.
    Flush,
    /// As `Flush`, with the report marked as the last: the process is ending. Its other exit
    /// handlers may still use the device, so the scribe stays.
    Exit,
    /// As `Exit`, and end: the device is gone.
    Stop,
}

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
    pub fate: Fate,
    /// For a miss under quick-first: whether it was created unoptimised, or why not.
    pub quick: Option<Result<(), Skip>>,
    pub nanos: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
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

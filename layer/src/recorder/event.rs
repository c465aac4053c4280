//! What the program's threads tell the scribe.

use std::sync::{Arc, mpsc::SyncSender};

use vkwarm_recipe::{Hash, Object};

use crate::{report::Creation, session::Session};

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

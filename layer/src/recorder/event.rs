//! The events that the program's threads send to the recorder thread.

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
    /// The program asked for a pipeline. The bytes are its recipe, if it is to be recorded.
    Pipeline(Creation, Option<Vec<u8>>),
    /// A pipeline's result is damaged, or the driver did not take it.
    Rejected(Hash),
    /// The program gave a pipeline a debug name.
    Named { pipeline: u64, name: Arc<str> },
    /// The events after this one belong to the given session.
    Switch(Arc<Session>),
    /// A request, and the channel on which a thread of the program waits for the answer.
    Request(Request, SyncSender<bool>),
}

/// What a thread of the program can ask the recorder thread to do, and then wait for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    /// Answer once the earlier events have been handled.
    Drain,
    /// Refresh the cache, and write the part file and the report.
    Flush,
    /// As `Flush`, with the report marked as finished, because the process is ending. Its other
    /// exit handlers may still use the device, so the recorder thread goes on.
    Exit,
    /// As `Exit`, and then end the thread, because the device is being destroyed.
    Stop,
}

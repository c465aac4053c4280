//! What a coordinator and a worker say to each other.
//!
//! A worker inherits its files, and opens none of ours by name:
//!
//! | Descriptor | File |
//! |---|---|
//! | 0 | a socket that carries the frames both ways |
//! | 1, 2 | a pipe for whatever the driver prints |
//! | [`CACHE_FD`] | the cache, read-only, for every task but [`Task::Probe`] |
//! | [`PART_FD`] | its own part file, empty, for [`Task::Compile`] |
//!
//! The worker says [`FromWorker::Hello`], gets a [`Start`], and answers with
//! [`FromWorker::Ready`] or [`FromWorker::Refused`]. It then works on each item that it is sent,
//! in order, as threads come free. It exits with code 0 after [`ToWorker::Finish`], once its
//! items are done and its device is destroyed. It exits at once when the socket closes.

use std::{path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Backend, Problem, Stamp, Variant};
use vkwarm_recipe::{Hash, Profile};

use crate::description::{Detail, Piece};

/// The protocol's version, which is raised with any change to these messages. Both sides must have
/// the same.
pub const VERSION: u32 = 4;
/// The descriptor on which a worker finds the cache.
pub const CACHE_FD: i32 = 3;
/// The descriptor on which a worker finds its part file.
pub const PART_FD: i32 = 4;

/// A coordinator's message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToWorker {
    /// The first message.
    Start(Box<Start>),
    /// A pipeline to work on. It may have reached the cache after the worker started.
    Item(Hash),
    /// No more items will come.
    Finish,
}

/// What a worker is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    /// Only describe the driver. It gets no items.
    Probe,
    /// Compile each item into the part file.
    Compile,
    /// Load each item's stored result.
    Verify,
    /// Run each item's stored result and a fresh compile, and compare what they do. If that leaves
    /// the device hung or lost, the worker answers for the item and exits.
    Execute(Limits),
    /// Send a [description](crate::description) of each item, and store nothing.
    Describe(Detail),
}

impl Task {
    /// Whether it works on stored results, and not on recipes alone.
    pub fn needs_results(self) -> bool {
        matches!(self, Self::Verify | Self::Execute(_))
    }

    /// Whether it is [`Describe`](Self::Describe).
    pub fn describes(self) -> bool {
        matches!(self, Self::Describe(_))
    }
}

/// What running one pipeline may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// The bytes of its buffers and images.
    pub memory: u64,
    /// The time of one dispatch.
    pub time: Duration,
}

/// How much a worker yields to other programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Priority {
    /// The worker does not yield, because someone waits for its results.
    Normal,
    /// Low CPU and I/O priority.
    Low,
    /// It runs only when nothing else wants to.
    Idle,
}

/// How a worker sets itself up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// What the worker is to do with its items.
    pub task: Task,
    /// Part of a GPU's name, its index or its UUID. With none, the most capable GPU is taken.
    pub device: Option<String>,
    /// The back end to use in place of the driver's best.
    pub backend: Option<Backend>,
    /// How to make the device.
    pub profile: Profile,
    /// How many items it works on at once.
    pub threads: u32,
    /// How much the worker yields to other programs.
    pub priority: Priority,
    /// Whether any finding of the validator makes a shader invalid.
    pub strict: bool,
    /// Whether to refuse to work where the kernel cannot give a whole sandbox.
    pub require_sandbox: bool,

    /// The existing folders that it may write to.
    #[serde(with = "crate::path_bytes::list")]
    pub writable: Vec<PathBuf>,
}

/// Set in a worker's environment, it has the worker compile an empty pipeline before it reports
/// ready. After a crash this shows whether the driver crashes on any pipeline, so that none is to
/// blame.
pub const SELF_TEST_VARIABLE: &str = "VKWARM_WORKER_SELF_TEST";

/// Set in a worker's environment, it has the worker only parse each shader, and run the validator
/// just on those that do not parse and on those of a pipeline that the driver refuses.
pub const LAZY_VALIDATION_VARIABLE: &str = "VKWARM_WORKER_LAZY_VALIDATION";

/// Set in a worker's environment, it has the worker let a debugger attach, and wait for one before
/// it describes a pipeline.
pub const DEBUGGED_VARIABLE: &str = "VKWARM_WORKER_DEBUGGED";

/// A worker's message. None of it is to be trusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FromWorker {
    /// The first message, with the worker's [`VERSION`]. Its encoding never changes.
    Hello(u32),
    /// The device exists.
    Ready(Box<Ready>),
    /// The worker cannot go on, and exits.
    Refused(Refusal),
    /// The item is about to be looked at, and then given to the driver.
    Started(Hash),
    /// The worker has finished an item that it had started.
    Done(Done),
    /// A piece of an item's description. All of them come before the item's [`Done`].
    Description(Piece),
}

/// Why a worker cannot go on. Each variant holds a message for the user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    /// There is no loader, no driver or no GPU.
    NoDriver(String),
    /// The GPU or back end that was asked for is not among those here.
    NotOffered(String),
    /// A sandbox is required and the kernel cannot give one.
    NoSandbox(String),
    /// The driver would not make a device for this profile.
    NoDevice(String),
    /// The cache cannot be read, or the part file cannot be written.
    Storage(String),
}

/// One GPU, as its driver describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gpu {
    /// Its name.
    pub name: String,
    /// Its `deviceUUID`.
    pub uuid: Hash,
    /// The driver's name and version.
    pub driver: String,
    /// The Vulkan version that it supports.
    pub api_version: u32,
}

/// The GPUs and the driver that a worker found, and the device that it made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ready {
    /// Every GPU that the loader lists, in its order.
    pub gpus: Vec<Gpu>,
    /// The index in `gpus` of the GPU in use.
    pub chosen: u32,
    /// The library that implements the chosen GPU's driver.
    #[serde(with = "crate::path_bytes")]
    pub library: PathBuf,
    /// Every file that the process has mapped, so that a change of driver can be seen from outside.
    #[serde(with = "crate::path_bytes::list")]
    pub mapped: Vec<PathBuf>,
    /// The driver and GPU.
    pub stamp: Stamp,
    /// What this device's results are stored under.
    pub variant: Variant,
    /// What the kernel could not confine. Empty if the sandbox is complete.
    pub sandbox_gaps: Vec<String>,
}

/// A worker's report on an item that it has finished.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Done {
    /// The pipeline.
    pub identity: Hash,
    /// The outcome of the work on the pipeline.
    pub finding: Finding,
    /// The time that the driver took, in microseconds.
    pub micros: u64,
    /// The validator's first complaint about its shaders, if it had any.
    pub warning: Option<String>,
}

/// The outcome of a worker's work on one item.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Finding {
    /// The pipeline compiled, and its result is in the part file; on the `driver-cache` back end
    /// only the driver's own cache has it, and nothing is written. When verifying: the result
    /// loaded.
    Good,
    /// It has no result. The coordinator stores why. When verifying, `Invalid` means that a
    /// stored record is damaged, and any other that the driver rejected the result.
    Problem(Problem, String),
    /// The code of these shaders is not in the cache.
    MissingShaders(Vec<Hash>),
    /// The driver gave a result that depends on a dictionary private to this process, so it was
    /// thrown away. Only a fresh worker can do better.
    Dictionary,
    /// What came of executing it.
    Executed(Execution),
    /// It has a result with the key that the driver gives now, and so was not compiled again.
    Current,
}

/// What running a pipeline showed, from the best to the worst. Each text is a message for the user.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Execution {
    /// Its result and a fresh compile wrote the same bytes, every time.
    Matched,
    /// The pipeline was not run, or its run allowed no comparison.
    Skipped(Skip, String),
    /// The same code wrote different bytes from run to run, so nothing can be compared.
    Varying(String),
    /// Its result does not do what a fresh compile does.
    Mismatched(String),
}

/// Why running a pipeline showed nothing, or was not tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    /// An access to memory is not shown to stay in bounds.
    UnboundedAccess,
    /// A loop is not shown to end.
    UnboundedLoop,
    /// Its invocations are not shown to meet at the same barriers.
    DivergentBarrier,
    /// The validator found a fault in its shader.
    InvalidShader,
    /// It uses something for which there is no analysis or no input.
    Unsupported,
    /// It ran, and changed nothing.
    NoOutput,
    /// It needs more than [`Limits::memory`].
    MemoryBudget,
    /// It took longer than [`Limits::time`].
    TimeLimit,
    /// The driver gave an error.
    Failed,
}

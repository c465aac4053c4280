//! What goes wrong, and when.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Targets;

/// The variable that holds the [`Plan`], as JSON.
pub(crate) const PLAN_VARIABLE: &str = "VKWARM_FAULT_PLAN";

/// A moment in the life of a driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Point {
    /// A process creates its first instance.
    Process,
    /// `vkCreateDevice`.
    CreateDevice,
    /// `vkDestroyDevice`.
    DestroyDevice,
    /// A pipeline of any kind is created, whether it is compiled or loaded.
    Pipeline,
    /// `vkCmdDispatch`, which an [`Effect::Error`] drops.
    Dispatch,
    /// `vkCmdFillBuffer`, which an [`Effect::Error`] drops.
    Fill,
    /// `vkWaitForFences`.
    Wait,
}

/// What the driver does wrong. Where it goes on, the real driver gets the call afterwards.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    /// Dies of `SIGSEGV`.
    Crash,
    /// Never returns.
    Hang,
    /// Takes this many milliseconds longer.
    Delay(u64),
    /// Ends the process with this code.
    Exit(i32),
    /// Returns this `VkResult`.
    Error(i32),
    /// Reports another driver version for the rest of the process.
    ChangeStamp,
    /// Marks the keys of all this process's later binaries as NVIDIA's dictionary does.
    Dictionary,
    /// Compiles nothing on the devices that the process makes from now on, and makes up binaries.
    StandIn,
    /// Makes a compute pipeline with this word for its specialization data.
    Miscompile(u32),
    /// Prints this many bytes on each of descriptors 1 and 2.
    Flood(usize),
    /// Drains and then closes descriptor 0, and closes 1 and 2.
    CloseStreams,
    /// Writes these bytes to the process's socket.
    Nonsense(Vec<u8>),
    /// Allocates and touches this many bytes, and never frees them.
    Leak(usize),
    /// Tries to leave the sandbox, and prints `escape NAME: managed` or `escape NAME: refused`
    /// on descriptor 2 for each way.
    Escape(Targets),
}

/// An effect, and the occasions on which it happens: by default, each time its point is reached.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub(crate) point: Point,
    pub(crate) effect: Effect,
    pub(crate) constant: Option<u32>,
    pub(crate) entry_point: Option<String>,
    pub(crate) spares_probes: bool,
    pub(crate) first: u64,
    pub(crate) last: u64,
    pub(crate) schedule: String,
}

impl Fault {
    /// `effect`, each time that `point` is reached.
    pub fn new(point: Point, effect: Effect) -> Self {
        let schedule = String::new();
        Self {
            point,
            effect,
            constant: None,
            entry_point: None,
            spares_probes: false,
            first: 1,
            last: u64::MAX,
            schedule,
        }
    }

    /// No fault, but a schedule that [counts](crate::Installed::occasions) up to 60,000 occasions,
    /// which is about what a FIFO holds.
    pub fn counter(point: Point) -> Self {
        Self::new(point, Effect::Delay(0)).schedule(&"0".repeat(60_000))
    }

    /// Only for pipelines with a stage whose specialization data starts with this word.
    pub fn on_constant(self, value: u32) -> Self {
        Self { constant: Some(value), ..self }
    }

    /// Only for pipelines with a stage that has this entry point.
    pub fn on_entry_point(self, name: &str) -> Self {
        Self { entry_point: Some(name.into()), ..self }
    }

    /// Leaves out vkwarm's own probe pipelines, such as a worker's self-test.
    pub fn except_probes(self) -> Self {
        Self { spares_probes: true, ..self }
    }

    /// Only on each process's `nth` occasion, counted from 1.
    pub fn on_call(self, nth: u64) -> Self {
        Self { first: nth, last: nth, ..self }
    }

    /// Only after each process's first `count` occasions.
    pub fn after_calls(self, count: u64) -> Self {
        Self { first: count + 1, ..self }
    }

    /// Decides the occasions that are left, counted across all processes, by one digit each. The
    /// last digit holds from then on: `"10"` is once only, and `"001"` is from the third time.
    pub fn schedule(self, digits: &str) -> Self {
        Self { schedule: digits.into(), ..self }
    }
}

/// All that the driver is told.
#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    /// The real driver: a path, or a name for the dynamic linker to search for.
    pub library: String,
    pub faults: Vec<Fault>,
    /// The folder with a FIFO for each fault that has a schedule, named by its index.
    pub schedules: PathBuf,
}

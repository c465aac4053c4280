//! One run of workers on one cache: from a driver and recipes to stored results.
//!
//! | Folder | Job |
//! |---|---|
//! | [`driver`] | finds out which driver there is, by asking a worker |
//! | [`targets`] | reads the drivers that a file names |
//! | [`plan`] | lists which pipelines to compile, for which profiles, in which order |
//! | [`shards`] | splits a plan among machines |
//! | `schedule` | decides what each worker does; its `crash_blame` blames a crash on a pipeline |
//! | [`workers`] | starts one worker process, and reads what it sends |
//! | `run` | carries out the scheduler's decisions, and has the workers' parts merged |
//! | [`totals`] | counts what came of each pipeline |
//!
//! It never loads a driver, and knows nothing of the terminal, launches or the daemon. It is a part
//! of the `vkwarm` executable, and no API for other programs.

pub mod driver;
pub mod error;
mod notice;
pub mod options;
pub mod plan;
pub mod resources;
mod run;
mod schedule;
pub mod shards;
pub mod stamp_difference;
pub mod targets;
pub mod totals;
pub mod workers;

pub use error::{Error, Result};
pub use run::{Coordinator, Finished, ScratchFolder};

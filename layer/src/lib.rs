//! The Vulkan layer that records a program's pipelines and serves compiled ones.
//!
//! Each folder uses only those below it in this table.
//!
//! | Folder | Runs on | Job |
//! |---|---|---|
//! | `hooks` | the program's threads | the C functions that the loader and the program call |
//! | `serve` | the program's threads | creates each pipeline, from a stored result if there is one |
//! | `capture` | the program's threads | turns create-infos into recipes and their hashes |
//! | `load_ahead` | a thread for each device | gets results ready before the program asks for them |
//! | `quick_first` | a thread for each device, on request | replaces unoptimised pipelines with optimised ones |
//! | `recorder` | a thread for each device | takes events from a queue, and writes the part file |
//! | `report` | mostly the recorder thread | counts hits and misses, and gives each miss its reason |
//!
//! The program's threads never write a recording or a report. They wait for the layer's threads
//! only when a device or the process ends, when an engine asks, or for a load of the very pipeline
//! that they want. Where anything is in doubt, a
//! call goes to the next layer unchanged.

mod bare_launch;
mod cache;
mod capture;
mod clock;
mod device;
mod driver_access;
mod environment;
#[cfg(target_os = "linux")]
mod forced_unwind;
mod handle_tracker;
mod hooks;
mod lent_binaries;
mod load_ahead;
mod panics;
mod presents;
mod quick_first;
mod rebuild;
mod recorder;
mod report;
mod seen_set;
mod serve;
mod serve_policy;
mod session;
mod thread_exit;

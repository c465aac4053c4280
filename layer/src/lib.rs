//! The Vulkan layer that records a program's pipelines and serves compiled ones.
//!
//! | Folder | Runs on | Job |
//! |---|---|---|
//! | `hooks` | the program's threads | the C functions that the loader and the program call |
//! | `watch` | the program's threads | turns handles and create-infos into hashes |
//! | `serve` | the program's threads | decides how each pipeline is made, and makes it |
//! | `scribe` | one thread for each device | writes the part file and the report |
//! | `quick` | one more, only if asked for | loads the optimised twins of unoptimised pipelines |
//!
//! The program's threads never write a file, and wait for ours only when a device or the
//! process ends, or an engine asks. Where anything is in doubt, the call goes down unchanged.

mod cache;
mod device;
mod driver_options;
mod hooks;
mod os;
mod quick;
mod scribe;
mod serve;
mod session;
mod sieve;
mod sync;
mod thread_exit;
mod watch;

//! The implementation for Windows 10, version 1709, and later.

#[cfg(feature = "supervise")]
pub mod async_io;
pub mod child;
mod command_line;
mod cpu_load;
mod detached_child;
pub mod file;
pub mod file_lock;
mod file_rights;
mod handle;
mod job;
pub mod library;
#[cfg(feature = "supervise")]
pub mod limit_group;
pub mod machine;
pub mod memory;
#[cfg(feature = "notify")]
pub mod notification;
mod ntdll;
pub mod os_str;
mod pipe;
pub mod priority;
pub mod process;
pub mod registry;
pub mod replace;
#[cfg(feature = "supervise")]
pub mod sandboxed_child;
#[cfg(feature = "supervise")]
mod security_descriptor;
pub mod shared_counter;
pub mod signal;
#[cfg(feature = "supervise")]
pub mod signal_handlers;
pub mod socket;
mod starvation;
pub mod terminal;
pub mod this_process;
pub mod token;
pub mod user;
#[cfg(feature = "supervise")]
pub mod watch;
#[cfg(feature = "supervise")]
mod worker_token;

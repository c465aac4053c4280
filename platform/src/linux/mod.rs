//! The implementation for Linux.

#[cfg(feature = "supervise")]
pub mod async_io;
#[cfg(feature = "supervise")]
pub mod cgroup;
mod cgroup_memory;
pub mod child;
pub mod file;
pub mod file_lock;
pub mod library;
pub mod machine;
pub mod memory;
#[cfg(feature = "notify")]
pub mod notification;
pub mod os_str;
pub mod priority;
pub mod process;
pub mod registry;
pub mod replace;
#[cfg(feature = "supervise")]
pub mod sandboxed_child;
pub mod shared_counter;
pub mod signal;
#[cfg(feature = "supervise")]
pub mod signal_handlers;
pub mod socket;
pub mod terminal;
pub mod this_process;
pub mod user;
#[cfg(feature = "supervise")]
pub mod watch;

#[cfg(feature = "supervise")]
pub use cgroup as limit_group;

//! The calls that differ by operating system, behind one portable interface.
//!
//! Each public module covers one subject, and lists by name what it takes from the system's
//! implementation, which is in `linux/` or `windows/`. Each system supplies the same names with the
//! same signatures. No signature has a type that exists on only one system.
//!
//! The feature `supervise` adds what needs an event loop, signal handlers or a cgroup of its own. A
//! library that is loaded into other programs leaves it off.

pub mod child;
pub mod environment;
#[cfg(feature = "supervise")]
pub mod event_loop;
pub mod file;
pub mod library;
pub mod lock;
pub mod machine;
pub mod memory;
#[cfg(feature = "notify")]
pub mod notification;
pub mod os_str;
pub mod priority;
pub mod process;
pub mod registry;
pub mod shared_counter;
pub mod signal;
pub mod socket;
pub mod temporary;
pub mod terminal;
pub mod this_process;
#[cfg(windows)]
pub mod token;
pub mod user;
#[cfg(feature = "supervise")]
pub mod watch;

#[cfg(feature = "supervise")]
mod async_stream;
#[cfg(target_os = "linux")]
mod linux;
mod types;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(windows)]
use windows as system;

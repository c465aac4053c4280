//! The current process: its name, its parent, and the ways in which it forks and ends.

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub use crate::system::this_process::raw_mmap;
pub use crate::system::this_process::{
    adopt_orphans, allow_debugger, arguments, break_into_debugger, executable_name, exit_as,
    exit_now, forbid_core_dumps, install_handlers, parent_id, replace_with,
};
pub use crate::types::LifecycleHandlers;

//! Starting child processes, what they inherit, and how they ended.

#[cfg(feature = "supervise")]
pub use crate::system::async_io::output_pipe;
pub use crate::system::child::{
    Inherited, end_with_this_process, exit_code, exit_signal, isolate, spawn_connected,
    spawn_detached, start_as_a_shell_would, status_of_code, take_inherited, was_killed,
};
#[cfg(feature = "supervise")]
pub use crate::{system::sandboxed_child::SandboxedChild, types::ChildSetup};

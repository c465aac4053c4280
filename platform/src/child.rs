//! Starting child processes, what they inherit, and how they ended.

#[cfg(feature = "supervise")]
pub use crate::system::async_io::output_pipe;
pub use crate::system::child::{
    Inherited, exit_signal, isolate, spawn_connected, spawn_detached, start_as_a_shell_would,
    status_of_code, take_inherited, was_killed,
};

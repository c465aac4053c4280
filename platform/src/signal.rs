//! Sending, blocking and catching signals.

pub use crate::system::signal::{
    blocked_during, has_handler, is_ignored, send, send_to_group, spawn_thread_without_signals,
};
#[cfg(feature = "supervise")]
pub use crate::system::signal_handlers::{AsyncSignal, Catcher, exit_if_flag_is_set, set_flag_on};
#[cfg(feature = "supervise")]
pub use crate::types::Caught;
pub use crate::types::Signal;

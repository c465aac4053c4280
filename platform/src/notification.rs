//! Showing progress on the desktop.

pub use crate::system::notification::ProgressNotification;

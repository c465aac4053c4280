//! Notification of changes to files, without polling.

pub use crate::system::watch::Watch;

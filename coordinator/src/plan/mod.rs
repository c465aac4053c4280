//! What a cache's work is, and how much of it is done. Nothing here starts a process.

pub(crate) mod backlog;
mod focus;
pub mod forecast;
pub(crate) mod generations;
pub(crate) mod key_review;
mod lanes;
pub(crate) mod outcomes;
pub mod pending;
mod profiles;
pub mod references;
pub(crate) mod triage;
pub mod unkeyed;

pub use focus::Focus;
pub use lanes::{Plan, Scope};
pub use triage::Retry;

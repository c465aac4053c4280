//! `vkwarm setup`: the layer in all of a user's programs, and the daemon at login.

mod flatpak;
mod login;
mod manifests;
mod plan;
mod receipt;
pub mod rules;

pub use login::start as start_daemon;
pub use plan::{Plan, Report, Step};

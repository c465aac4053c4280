//! Bundles on this machine: the trusted keys, each app's URL, pushing and pulling.

pub mod arguments;
pub mod bundles_toml;
pub mod outcome;
pub mod pull;
pub mod push;
pub mod remotes;
pub mod signing_key;
mod subscription;
mod transfer_watcher;
pub mod trust;

pub use subscription::{Subscription, Urgency};
pub use transfer_watcher::DEFAULT_RETRY_POLICY;

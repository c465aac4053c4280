//! A user's home folder: apps and their caches, the configuration and the ledger, and all that is
//! done to a cache without a driver.
//!
//! It knows nothing of workers or Vulkan, and prints nothing. A [`Context`] brings it the home, the
//! configuration, the environment variables and a sink for its [`events`].
//!
//! It is a part of the `vkwarm` executable, and no API for other programs.

pub mod backup;
mod cache;
pub mod config;
mod context;
pub mod control;
#[cfg(test)]
mod damage_tests;
pub mod damaged_parts;
mod error;
pub mod events;
pub mod export;
pub mod free_space;
pub mod full_disk;
pub mod health;
pub mod history;
mod home;
pub mod import;
pub mod ledger;
pub mod leftovers;
pub mod lock;
mod lock_holder;
pub mod notes;
pub mod notice;
pub mod pause;
mod problem;
pub mod program_version;
pub mod quota;
pub mod rebuild;
pub mod repair;
mod selection;
mod startup;
pub mod text;
pub mod time;
pub mod timelines;
pub mod units;
pub mod unreadable;

pub use cache::{Cache, TempCache, is_a_backup, is_a_cache};
pub use context::Context;
pub use error::{Error, Result};
pub use home::{DEFAULT_APP, Home};
pub use lock_holder::LockHolder;
pub use problem::PipelineProblem;
pub use selection::CacheSelection;
pub use startup::Startup;
pub use vkwarm_protocol::user_file;

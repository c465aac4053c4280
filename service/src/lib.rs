//! What a user can ask of vkwarm, as a library under the command line in `cli/`.
//!
//! A module is named for its command, or for what several commands share: [`warm`] is the one way
//! to warm a cache, [`frames`] finds a launch's stutters, and [`report`] has the words that
//! several results use. A function here gets a [`Context`](vkwarm_store::Context), sends events to
//! its sink, and returns a report or an [`Error`]. It prints nothing.
//!
//! It is a part of the `vkwarm` executable, and no API for other programs.

#![allow(missing_docs, reason = "a report's fields are its JSON, which the manual describes")]

pub mod bundles;
pub mod check;
pub mod compact;
pub mod daemon;
pub mod daemon_client;
pub mod doctor;
pub mod engine_session;
pub mod error;
pub mod forget;
pub mod frames;
pub mod games;
pub mod inspect;
pub mod launch;
pub mod launch_report;
mod lookup;
pub mod merge;
mod notice;
pub mod output;
pub mod plan;
pub mod precompile;
pub mod report;
pub mod repro;
pub mod scan;
pub mod seed;
pub mod setup;
pub mod stats;
pub mod status;
mod steam;
mod subject;
pub mod verify;
pub mod warm;

pub use error::{Error, Result};

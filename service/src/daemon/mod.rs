//! The optional daemon.
//!
//! The daemon is an arbiter, and compiles nothing in its own process. A command keeps its own
//! coordinator and only asks for the turn, so losing the daemon loses nothing else.
//!
//! [`queue`] decides who has the turn, and [`agenda`] when the daemon's own chores run. Both are
//! state machines. [`server`] feeds them from [`connection`]s, a [`survey`] of the caches and the
//! machine's [`gauges`], and carries out what they decide.

mod agenda;
pub mod catch_up;
mod connection;
mod gauges;
mod queue;
pub mod server;
mod survey;

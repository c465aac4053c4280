//! The optional daemon.
//!
//! The daemon decides which command may compile, and compiles nothing in its own process. A command
//! keeps its own coordinator and only asks for the turn, so it goes on if the daemon dies.
//!
//! `queue` decides who has the turn, and `job_schedule` when the daemon's own jobs run. Both are
//! state machines. [`server`] feeds them from `connection`, `due_jobs` and `machine_state`, and
//! carries out their decisions. [`catch_up`] is the work of one job, and `attendants` starts a process
//! for each bare launch.

mod attendants;
pub mod catch_up;
mod connection;
mod due_jobs;
mod job_schedule;
mod machine_state;
mod queue;
pub mod server;

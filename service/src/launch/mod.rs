//! Starting a program with the layer in it, and making sense of what the layer reports.

mod errands;
pub mod explain;
pub mod history;
pub mod layer;
pub mod naming;
pub mod narrow;
pub mod program;
pub mod sidekick;
pub mod steam;
pub mod warmer;

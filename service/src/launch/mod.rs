//! Starting a program with the layer in it, and making sense of what the layer reports.

pub mod app;
pub mod claims;
pub mod command_line;
mod errands;
pub mod explain;
pub mod follow;
pub mod history;
pub mod layer;
mod loader;
pub mod naming;
pub mod narrow;
pub mod no_device;
mod ownership;
pub mod program;
mod shell_words;
pub mod sidekick;
pub mod steam;
pub mod warmer;
mod wine_path;

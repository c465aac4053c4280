//! Following what the program creates, so that a create-info can be named by its content.

mod bindings;
mod capture;
mod tracker;

pub use capture::{Recipe, Watcher};
pub use tracker::{Samplers, Seen, Tracker};

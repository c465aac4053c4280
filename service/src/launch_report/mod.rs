//! `vkwarm report`: one app's launches as a page, a Chrome trace or a table of frames.

mod chart;
mod command;
mod frame_table;
mod launch;
mod page;
mod trace;

pub use command::{Written, write};

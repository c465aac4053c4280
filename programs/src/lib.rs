//! Which app a program is, and whether vkwarm covers it. `vkwarm run` asks about a command line and
//! the layer about its own process, and they share this crate so that they agree.
//!
//! A *bare* launch is one that `vkwarm run` did not start. After `vkwarm setup` the layer asks
//! [`coverage`] whether to act in it, [`app_name`] for its cache, and [`bare_launch`] for a folder
//! to report in.
//!
//! It is a part of `vkwarm` and its layer, and no API for other programs.

pub mod app_name;
pub mod bare_launch;
pub mod command_line;
pub mod coverage;
mod environment;
mod process;
mod shell_words;
mod wine_path;

pub use environment::Environment;
pub use process::Process;

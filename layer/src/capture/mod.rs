//! Turning the program's create-infos into recipes, which are named by the hash of their content.

mod bindings;
mod capturer;

pub use capturer::{Capturer, Recipe};

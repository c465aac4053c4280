//! Runs contenders as processes, and sets their times side by side.

mod contenders;
pub mod plot;
mod process;
mod results;
mod scratch;
mod synthetic;

pub use contenders::{Fossilize, compiled, helper, precompile, run, vkwarm};
pub use process::Sample;
pub use results::{Results, Spread};
pub use scratch::Scratch;
pub use synthetic::Synthetic;

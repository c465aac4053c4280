//! Runs contenders as processes, and sets their times side by side.

mod contenders;
pub mod plot;
mod process;
mod results;
mod scratch;
mod synthetic;

pub use contenders::{
    Fossilize, device_seconds, precompile_command, run, run_precompile, run_subcommand, vkwarm,
};
pub use process::{Sample, wait_until_idle};
pub use results::{Figures, Results, Spread, print_figures};
pub use scratch::{Scratch, install_layer};
pub use synthetic::Synthetic;

//! Starting a program with the layer in it, warming up beside it, and saying what came of it.

mod anti_cheat;
pub mod bare;
mod descendants;
pub mod ending;
pub mod experience;
pub mod explanation;
mod finish;
pub mod layer_setup;
pub mod loader_rules;
mod path_search;
mod program;
pub mod program_state;
mod run;
pub mod warm_up;

pub use run::{Launched, Prepared, Report, Request, WarmUpFiles, prepare, record_launch, run};

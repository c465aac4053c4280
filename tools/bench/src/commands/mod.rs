//! One module for each subcommand. `bare`, `frames` and `store` are the benchmarks' children.

pub mod bare;
pub mod frame_loop;
pub mod frames;
pub mod generate;
pub mod import;
pub mod precompile;
pub mod serve;
pub mod store;

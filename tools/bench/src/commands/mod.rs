//! One module for each subcommand. `bare` and `store` are what the benchmarks run as children.

pub mod bare;
pub mod generate;
pub mod import;
pub mod precompile;
pub mod serve;
pub mod store;

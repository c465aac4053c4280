//! One module for each subcommand. `bare`, `device`, `frames`, `step`, `store` and `validate` are
//! hidden: the benchmarks run them as child processes.

pub mod bare;
pub mod bundle;
pub mod client;
pub mod device;
pub mod frame_loop;
pub mod frames;
pub mod generate;
pub mod import;
pub mod left_alone;
pub mod merge;
pub mod precompile;
pub mod quick_first;
pub mod scale;
pub mod serve;
pub mod stats;
pub mod step;
pub mod store;
pub mod stutters;
pub mod update;
pub mod validate;

//! Generates `.foz` archives of any size, for tests, benchmarks and the sample. It also has a web
//! server, for the tests and benchmarks of bundles.
//!
//! ```
//! use vkwarm_bench::{Options, generate};
//!
//! let mut archive = Vec::new();
//! let summary = generate(&Options::compute(3), &mut archive)?;
//! assert_eq!(summary.compute, 3);
//! # Ok::<(), std::io::Error>(())
//! ```

mod generate;
mod web;

pub use generate::{Options, Summary, generate, generate_file};
pub use web::{Reply, WebServer};

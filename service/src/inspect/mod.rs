//! All that is known of one pipeline.

mod command;
mod nearest;
mod outcomes;

pub use command::{Compiled, Report, Request, Shader, inspect};
pub use nearest::Nearest;
pub use outcomes::StampOutcome;

//! What came of a run's pipelines.

pub(crate) mod both_widths;
mod descriptions;
mod executions;
pub(crate) mod tally;

pub use descriptions::Descriptions;
pub use executions::Executions;
pub use tally::{Counts, Totals};

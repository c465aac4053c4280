//! A device's report to `vkwarm run`: its counts of hits and misses, and the reason for each miss.

mod awaited;
pub mod counting;
mod creation;
mod miss_reason;
mod timeline;
mod writer;

pub use creation::{Creation, CreationStatus, SkipReason};
pub use miss_reason::MissExplainer;
pub use writer::ReportWriter;

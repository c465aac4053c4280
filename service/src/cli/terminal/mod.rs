//! Standard output and standard error. Nothing outside this folder writes a line for people.

pub mod print;
mod progress;
mod sink;

pub use progress::ProgressStyle;
pub use sink::Terminal;

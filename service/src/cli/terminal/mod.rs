//! Standard output and standard error. Nothing outside this folder writes a line for people.

mod notification;
pub mod print;
mod progress;
mod sink;
pub mod table;

pub use notification::NotificationRule;
pub use progress::ProgressStyle;
pub use sink::Terminal;

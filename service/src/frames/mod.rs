//! A launch's frames: which of them stuttered, and which of those waited for pipelines.

mod activity;
mod analysis;
mod blame;
mod stutters;
#[cfg(test)]
mod tests;

pub use analysis::{Analysis, totals};
pub use blame::Effect;
pub use stutters::Frame;

//! Which programs the layer acts in after `vkwarm setup`, and which it leaves alone.

mod built_in;
mod rules;
mod subject;

pub use rules::{LeaveAlone, Rules};
pub use subject::Subject;

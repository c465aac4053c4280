//! What a cache holds, as plain data.

mod recording;
mod result;
mod stamp;

pub use recording::{Generation, KnownProfile, Source, Usage};
pub use result::{Binary, Compiled, Outcome, Problem, Verdict};
pub use stamp::{Backend, KnownStamp, Stamp, Variant};

//! The records that a cache holds, as plain data that says nothing of how they are stored.

mod record;
mod recording;
mod result;
mod served;
mod stamp;

pub use record::Record;
pub use recording::{Generation, KnownProfile, ShaderUse, Source, Usage};
pub use result::{Binary, Compiled, Outcome, Problem, Verdict};
pub use served::Served;
pub use stamp::{Backend, KnownStamp, KnownVariant, Stamp, Variant};

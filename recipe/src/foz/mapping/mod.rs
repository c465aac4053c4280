//! Create-infos between Fossilize's JSON and trees.

mod fields;
mod read;
mod write;

pub use read::{MappingError, Referents, read};
pub use write::{Handles, write};

/// The sType of `VkPipelineCreateFlags2CreateInfo`, which trees fold into a pipeline's flags.
const FLAGS2: u32 = 1000470005;

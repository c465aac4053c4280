//! Parts: the files that workers and the layer write, for the holder of the lock to merge.

mod files;
mod inspection;
mod part_record;
mod role;
mod writer;

pub use files::Part;
pub use part_record::PartRecord;
pub use role::Role;
pub use writer::PartWriter;

const MAGIC: [u8; 8] = *b"vkwarm\0P";
const VERSION: u32 = 1;
/// Where a part's records start: after the magic, the version and the marker.
pub const START: u64 = 20;

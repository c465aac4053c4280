//! Seeds: recipes, profiles and use counts, in a file that is the same on every machine and safe
//! to take from a stranger. `docs/internals/seed-format.md` gives the bytes.

mod blocks;
mod error;
mod export;
mod head;
mod item;
pub mod limits;
mod merge;
mod reader;
mod scrub;
mod summary;
mod writer;

pub use blocks::is_seed;
use error::Result;
pub use error::SeedError;
pub use export::{Contents, Exported, export, export_with};
pub use head::Program;
pub use merge::merge;
pub use reader::Seed;
pub use scrub::profile as scrubbed;
pub use summary::Summary;

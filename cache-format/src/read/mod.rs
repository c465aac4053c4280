//! Reading a cache with no lock.

mod blobs;
mod former_names;
mod references;
mod renaming;
mod snapshot;
mod view;

pub use blobs::Blobs;
pub use renaming::Renaming;
pub use snapshot::{Snapshot, parse_object};
pub use view::View;

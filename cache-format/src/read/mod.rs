//! Reading a cache with no lock.

mod blobs;
mod references;
mod snapshot;
mod view;

pub use blobs::Blobs;
pub use snapshot::{Snapshot, parse_object};
pub use view::View;

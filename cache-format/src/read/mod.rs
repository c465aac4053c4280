//! Reading a cache with no lock.

mod blobs;
mod snapshot;
mod view;

pub use blobs::Blobs;
pub use snapshot::Snapshot;
pub use view::View;

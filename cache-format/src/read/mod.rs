//! Reading a cache with no lock.

mod additions;
mod commit_view;
mod former_names;
mod references;
mod renaming;
mod result_reader;
mod snapshot;

pub use additions::Position;
pub use commit_view::View;
pub use renaming::Renaming;
pub use result_reader::ResultReader;
pub use snapshot::Snapshot;

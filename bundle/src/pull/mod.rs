//! Fetching: finding the manifest, staging and checking its packs, and only then giving records.

mod mismatch;
mod newer_seed;
mod offer;
mod receipt;
mod renames;
mod shared_binaries;
mod staged;
mod staging_folder;
mod stamp_difference;

pub use mismatch::Mismatch;
pub use newer_seed::NewerSeed;
pub use offer::{Offer, PullOptions};
pub use staged::{Addition, Staged};

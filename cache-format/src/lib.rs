//! The cache, part and seed files of vkwarm. Nothing here calls a driver.
//!
//! A cache is one append-only file. Any number of [`Snapshot`]s read it without a lock. One
//! [`Writer`] at a time adds [`Record`]s to it. Workers and the layer never take the lock: each
//! writes a [`Part`] in the cache's [`Folder`], which a writer merges.
//!
//! `docs/cache-format.md` gives the bytes.

mod entries;
mod error;
mod file;
mod folder;
mod index;
pub mod limits;
mod os;
mod part;
mod read;
mod values;
mod write;

pub use entries::*;
pub use error::{Error, Result};
pub use file::Revision;
pub use folder::Folder;
pub use part::{Part, PartWriter};
pub use read::Snapshot;
pub use write::{Merged, Writer};

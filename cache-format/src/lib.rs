//! The cache, part and seed files of vkwarm. Nothing here calls a driver.
//!
//! A cache is one append-only file. Any number of [`Snapshot`]s read it without a lock. One
//! [`Writer`] at a time adds [`Record`]s to it. Workers and the layer never take the lock: each
//! writes a [`Part`] in the cache's [`Folder`], which a writer merges.
//!
//! A [`seed`] carries recordings to another machine. `docs/internals/cache-format.md` and
//! `docs/internals/seed-format.md` give the bytes.

mod check;
mod compact;
mod error;
mod file;
mod folder;
mod index;
pub mod limits;
mod manifest;
mod part;
mod part_damage;
#[cfg(test)]
mod power_cut_tests;
mod random;
mod read;
mod recapture;
mod records;
mod repair;
pub mod seed;
mod set_aside;
mod sizes;
mod values;
mod write;

#[cfg(test)]
extern crate self as vkwarm_cache_format;

pub use check::{Damaged, Report};
pub use compact::{Compaction, Policy};
pub use error::{Error, Result, cure_for};
pub use folder::{Folder, Lock};
pub use manifest::Revision;
pub use part::{Part, PartWriter};
pub use part_damage::PartDamage;
pub use read::{Position, Snapshot};
pub use recapture::{Recapture, Recaptured};
pub use records::*;
pub use sizes::{Counts, Sizes, StampSizes};
pub use write::{Joined, Merged, Writer};

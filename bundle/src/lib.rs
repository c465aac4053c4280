//! Signed, content-addressed bundles of compiled pipelines, and their transfer.
//!
//! [`push`] publishes a cache's recordings and one stamp's results at a [`Remote`]. On another
//! machine, [`Offer::find`] reads the manifest that a trusted key signed, and [`Offer::stage`]
//! fetches and checks what the cache lacks. Only then are there [records](Staged::records) to put
//! in it: nothing here writes to a cache. `docs/internals/bundle-format.md` gives the bytes.

mod compat;
mod error;
mod format;
mod keys;
mod limits;
mod pull;
mod push;
mod remote;

#[allow(deprecated)]
pub use compat::{Patience, Terms};
pub use error::{Error, Refusal, Result};
pub use keys::{KeyError, PublicKey, SecretKey};
pub use pull::{Addition, Mismatch, NewerSeed, Offer, PullOptions, Staged};
pub use push::{Publication, Pushed, push};
pub use remote::{Address, AddressError, Remote, RetryPolicy, Traffic, Watcher};

//! The sizes past which input is refused, before anything is allocated for it.

use crate::{Error, Result};

/// The most bytes in an object, or in all the binaries of one result, uncompressed.
pub const MAX_INFLATED: usize = 64 << 20;
/// The most bytes in the value of one stored record.
pub const MAX_RECORD: usize = MAX_INFLATED + (4 << 20);
/// The most bytes in any other entry, such as a usage, a profile, a reason or a note.
pub const MAX_ENTRY: usize = 1 << 20;
/// The most binaries in one result.
pub const MAX_BINARIES: usize = 1 << 16;
/// The most bytes in a binary's key.
pub const MAX_BINARY_KEY: usize = 32;

pub(crate) fn within(what: &'static str, size: usize, limit: usize) -> Result<()> {
    if size > limit { Err(Error::TooLarge { what, size, limit }) } else { Ok(()) }
}

/// Checks a result, given the sizes of each binary's key and data.
pub(crate) fn result_within(binaries: impl ExactSizeIterator<Item = (usize, usize)>) -> Result<()> {
    within("a result's number of binaries", binaries.len(), MAX_BINARIES)?;
    let mut total = 0usize;
    for (key, data) in binaries {
        within("a binary key's size", key, MAX_BINARY_KEY)?;
        total = total.saturating_add(data);
    }
    within("a result's size", total, MAX_INFLATED)
}

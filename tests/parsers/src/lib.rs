//! The bodies of the fuzz targets. `fuzz/` runs them under libFuzzer, and this crate's tests run
//! them over kept findings and seeded mutations.
//!
//! Each takes any bytes, and panics if a parser does or breaks a promise. An input's first byte
//! chooses its *form*: a file as it is, or contents that are given right checksums first, so that
//! a mutation gets past them.

mod allocator;
mod cache;
mod foz;
mod objects;
mod protocol;
mod scan;
mod seed;

// The made-up values of the formats' own tests are where mutation starts.
#[path = "../../../recipe/tests/recipes/random.rs"]
mod random;
#[allow(dead_code)]
#[path = "../../../cache-format/tests/cache/support.rs"]
mod records;
#[allow(dead_code)]
#[path = "../../../recipe/tests/recipes/samples.rs"]
mod samples;

use std::path::Path;

/// One family of parsers.
pub struct Target {
    /// What `scripts/fuzz` calls it, and its folder in `findings/`.
    pub name: &'static str,
    /// Makes valid inputs of every form.
    pub starts: fn() -> Vec<Vec<u8>>,
    body: fn(form: u8, bytes: &[u8], folder: &Path) -> bool,
}

/// Every target.
pub static TARGETS: [Target; 5] = [
    Target { name: "foz", starts: foz::starts, body: foz::check },
    Target { name: "seed", starts: seed::starts, body: seed::check },
    Target { name: "cache", starts: cache::starts, body: cache::check },
    Target { name: "scan", starts: scan::starts, body: scan::check },
    Target { name: "protocol", starts: protocol::starts, body: protocol::check },
];

impl Target {
    /// The target with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        TARGETS.iter().find(|target| target.name == name)
    }

    /// Gives `input` to the parsers, and says whether they got anything out of it.
    pub fn check(&self, input: &[u8]) -> bool {
        let folder = tempfile::tempdir().unwrap();
        input.split_first().is_some_and(|(&form, bytes)| (self.body)(form, bytes, folder.path()))
    }
}

/// What stands between the pieces of an input. Unlike a length, it survives an insertion.
const DIVIDER: &[u8] = b"\xFE<>\xFE";

fn input(form: u8, pieces: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let pieces: Vec<_> = pieces.iter().map(AsRef::as_ref).collect();
    [vec![form], pieces.join(DIVIDER)].concat()
}

fn pieces(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(bytes);
    std::iter::from_fn(move || {
        let bytes = rest?;
        let end = memchr::memmem::find(bytes, DIVIDER);
        rest = end.map(|end| &bytes[end + DIVIDER.len()..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    })
}

fn u32_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

//! The hashes by which Fossilize's tools know pipelines.

use std::{fs::File, io};

use super::{Archive, container::Scanner};
use crate::Hash;

/// The hash that an export gives to an object that came from no archive.
pub fn name_of(hash: Hash) -> u64 {
    u128::from_be_bytes(hash.0) as u64
}

/// The hashes of the pipelines that `archive` has entries for, whether they are whole or not.
pub fn pipeline_names(archive: &Archive) -> io::Result<Vec<u64>> {
    let mut scanner = Scanner::new(File::open(&archive.path)?, archive.length, 64 << 10);
    let mut names = Vec::new();
    while let Some((_, header)) = scanner.next_entry()? {
        names.extend(header.name().filter(|it| it.tag.pipeline_kind().is_some()).map(|it| it.hash));
    }
    Ok(names)
}

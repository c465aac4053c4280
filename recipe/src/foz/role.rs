//! Tells what an archive is for, from a bounded look at its first entries.
//!
//! Recipes, sidecars, whitelists, Mesa's shader cache and Steam's transcoded video all share one
//! container and one extension.

use std::{
    io::{self, Read, Seek},
    path::Path,
};

use super::container::{Inflater, Scanner, Tag};

const MAX_ENTRIES_EXAMINED: usize = 64;
const MAX_BYTES_EXAMINED: usize = 1024;

/// The largest payload of a sidecar's entry, which is `VK_MAX_SHADER_MODULE_IDENTIFIER_SIZE_EXT`.
/// No recipe is as short.
pub(super) const MAX_SIDECAR_PAYLOAD: u32 = 32;

/// What an archive gives to an import.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Pipelines, or what they refer to.
    Recipes,
    /// A driver's module identifier for each shader.
    Identifiers {
        /// The driver's `shaderModuleIdentifierAlgorithmUUID`.
        algorithm: [u8; 16],
    },
    /// When each object was last used.
    LastUse,
}

pub(super) enum Detection {
    Useful(Role),
    NoEntries,
    SomethingElse,
}

pub(super) fn detect(file: impl Read + Seek, length: u64, path: &Path) -> io::Result<Detection> {
    let mut scanner = Scanner::new(file, length, 4096);
    let algorithm = algorithm_in_name(path);
    let mut detection = Detection::NoEntries;
    for _ in 0..MAX_ENTRIES_EXAMINED {
        let Some((offset, header)) = scanner.adjacent()? else { break };
        if let Detection::NoEntries = detection {
            detection = Detection::SomethingElse;
        }
        let Some(name) = header.name().filter(|_| header.size > 0) else { continue };
        if header.size > MAX_SIDECAR_PAYLOAD {
            match Inflater::first_byte(&header, scanner.stored(offset, MAX_BYTES_EXAMINED)?) {
                Some(b'{') => return Ok(Detection::Useful(Role::Recipes)),
                // A damaged payload is taken for a recipe, so that the import reports the damage.
                None => detection = Detection::Useful(Role::Recipes),
                Some(_) => {}
            }
        } else if let Some(algorithm) = algorithm.filter(|_| name.tag == Tag::Shader) {
            detection = Detection::Useful(Role::Identifiers { algorithm });
        } else if header.size == 8 {
            detection = Detection::Useful(Role::LastUse);
        }
    }
    Ok(detection)
}

/// The UUID in a name of the form `<base>.<32 hex digits>[.N].foz`.
fn algorithm_in_name(path: &Path) -> Option<[u8; 16]> {
    let parts = path.file_name()?.as_encoded_bytes().rsplit(|&byte| byte == b'.');
    parts.skip(1).take(2).find_map(|part| hex::FromHex::from_hex(part).ok())
}

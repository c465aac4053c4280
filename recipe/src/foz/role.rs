//! Tells what an archive is for, from a bounded look at its first entries.
//!
//! Recipes, sidecars, whitelists, Mesa's shader cache and Steam's transcoded video all share one
//! container and one extension.

use std::{
    io::{self, Read, Seek},
    path::Path,
};

use super::container::{Scanner, Tag, Unpacker};

const ENTRIES_LOOKED_AT: usize = 64;
const BYTES_LOOKED_AT: usize = 1024;

/// `VK_MAX_SHADER_MODULE_IDENTIFIER_SIZE_EXT`. No recipe is as short.
pub(super) const LONGEST_SIDECAR_PAYLOAD: u32 = 32;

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

pub(super) enum Look {
    Useful(Role),
    NoEntries,
    SomethingElse,
}

pub(super) fn look(file: impl Read + Seek, length: u64, path: &Path) -> io::Result<Look> {
    let mut scanner = Scanner::new(file, length, 4096);
    let algorithm = algorithm_in_name(path);
    let mut verdict = Look::NoEntries;
    for _ in 0..ENTRIES_LOOKED_AT {
        let Some((offset, header)) = scanner.adjacent()? else { break };
        if let Look::NoEntries = verdict {
            verdict = Look::SomethingElse;
        }
        let Some(name) = header.name().filter(|_| header.size > 0) else { continue };
        if header.size > LONGEST_SIDECAR_PAYLOAD {
            match Unpacker::first_byte(&header, scanner.stored(offset, BYTES_LOOKED_AT)?) {
                Some(b'{') => return Ok(Look::Useful(Role::Recipes)),
                // Damage is for the import to report.
                None => verdict = Look::Useful(Role::Recipes),
                Some(_) => {}
            }
        } else if let Some(algorithm) = algorithm.filter(|_| name.tag == Tag::Shader) {
            verdict = Look::Useful(Role::Identifiers { algorithm });
        } else if header.size == 8 {
            verdict = Look::Useful(Role::LastUse);
        }
    }
    Ok(verdict)
}

/// The UUID in a name of the form `<base>.<32 hex digits>[.N].foz`.
fn algorithm_in_name(path: &Path) -> Option<[u8; 16]> {
    let parts = path.file_name()?.as_encoded_bytes().rsplit(|&byte| byte == b'.');
    parts.skip(1).take(2).find_map(|part| hex::FromHex::from_hex(part).ok())
}

//! Telling the player of a 32-bit program that this installation has no layer for it.

use std::{ffi::OsString, fs::File, os::unix::fs::FileExt, path::Path};

use vkwarm_protocol::launch::{LAYER_LIBRARY, Launch};

use super::{explain, layer};
use crate::{driver::narrow::HOW_TO_GET, workers::Width};

const ELF_32_BIT: u8 = 1;
const PE_OFFSET_AT: u64 = 0x3c;
const PE_FOR_I386: &[u8; 6] = b"PE\0\0\x4c\x01";

/// The explanation of a `launch` of `command`, which may have seen no device for want of that layer.
pub fn explain(launch: &Launch, command: &[OsString]) -> Vec<String> {
    let mut lines = explain::explain(launch);
    if !launch.devices.is_empty() || layer::narrow_library().is_some() {
        return lines;
    }
    // The game comes last. Steam's own wrappers before it are 32-bit for every game.
    let program = |word: &OsString| {
        let path = which::which(word).unwrap_or_else(|_| word.into());
        Some((is_32_bit(&path)?, path))
    };
    let missing = Width::Narrow.file(LAYER_LIBRARY);
    let missing = format!("there is no 32-bit layer at {}. {HOW_TO_GET}", missing.display());
    if let Some((true, path)) = command.iter().rev().find_map(program) {
        return vec![format!("{} is a 32-bit program, and {missing}", path.display())];
    }
    lines.extend((!launch.loaded).then(|| format!("If it starts a 32-bit program: {missing}")));
    lines
}

/// Whether the file is a 32-bit program for Linux or Windows; `None` if it is no program.
fn is_32_bit(path: &Path) -> Option<bool> {
    // Opening a pipe would wait for its writer.
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let read = |at| {
        let mut bytes = [0; 6];
        file.read_exact_at(&mut bytes, at).ok().map(|()| bytes)
    };
    match read(0)? {
        [0x7f, b'E', b'L', b'F', class, _] => Some(class == ELF_32_BIT),
        [b'M', b'Z', ..] => {
            let offset = u32::from_le_bytes(*read(PE_OFFSET_AT)?.first_chunk()?);
            Some(read(offset.into())? == *PE_FOR_I386)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(bytes: &[u8]) -> Option<bool> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        is_32_bit(file.path())
    }

    #[test]
    fn a_programs_width_is_read_from_its_header() {
        let windows =
            |machine: &[u8]| [&b"MZ"[..], &[0; 58], b"\x40\0\0\0PE\0\0", machine].concat();
        assert_eq!(
            [b"\x7fELF\x01\x01", b"\x7fELF\x02\x01"].map(|it| judge(it)),
            [true, false].map(Some)
        );
        assert_eq!(
            [b"\x4c\x01", b"\x64\x86"].map(|it| judge(&windows(it))),
            [true, false].map(Some)
        );
        assert_eq!([judge(b"#!/bin/sh\n"), judge(&windows(b"")), judge(b"")], [None; 3]);
    }
}

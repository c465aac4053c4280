//! Telling the player of a 32-bit program that this installation has no layer for it.

use std::{
    ffi::OsString,
    fs::File,
    path::{Path, PathBuf},
};

use vkwarm_coordinator::error::HOW_TO_GET_32_BIT_PARTS;
use vkwarm_platform::file;
use vkwarm_store::Startup;

use crate::launch::path_search;

const ELF_32_BIT: u8 = 1;
const PE_OFFSET_AT: u64 = 0x3c;
const PE_FOR_I386: &[u8; 6] = b"PE\0\0\x4c\x01";

/// A 32-bit program.
#[derive(Debug, PartialEq, Eq)]
pub enum Program32 {
    /// A Linux program, which always runs in a 32-bit process.
    Linux(PathBuf),
    /// A Windows program. Wine's WoW64 runs it in a 64-bit process, which loads the 64-bit layer.
    Windows(PathBuf),
}

/// The game of `command`, if it is a 32-bit program. `windows_file` is the Windows program that the
/// command runs, if any: Wine's own loader says nothing of that one's width.
pub fn program_32(
    command: &[OsString],
    windows_file: Option<PathBuf>,
    startup: &Startup,
) -> Option<Program32> {
    let file = |word: &OsString| path_search::file(word, startup);
    let files = windows_file.map_or_else(|| command.iter().map(file).collect(), |it| vec![it]);
    // The game comes last. Steam's own wrappers before it are 32-bit for every game.
    let (path, is_32) = files.iter().rev().find_map(|path| Some((path, is_32_bit(path)?)))?;
    let is_for_windows = read(path, 0)?.starts_with(b"MZ");
    is_32.then(|| if is_for_windows { Program32::Windows } else { Program32::Linux }(path.clone()))
}

/// The lines for a launch of `program` that saw no device, where the 32-bit `layer` is missing.
pub fn explain(program: &Program32, layer: &Path) -> Vec<String> {
    match program {
        Program32::Windows(path) if !cfg!(windows) => vec![
            format!(
                "{} is a 32-bit program. If Wine runs it in a 32-bit process: {}",
                path.display(),
                missing_layer(layer)),
            "If Wine runs it in a 64-bit process (WoW64), it needs no such layer, and perhaps draws \
             with OpenGL; VK_LOADER_DEBUG=layer shows whether it loads Vulkan"
                .into(),
        ],
        Program32::Linux(path) | Program32::Windows(path) => {
            vec![format!("{} is a 32-bit program, and {}", path.display(), missing_layer(layer))]
        }
    }
}

/// The line about the missing 32-bit `layer`, for a command that is not known to start a 32-bit
/// program.
pub fn hint(layer: &Path) -> String {
    format!("If it starts a 32-bit process: {}", missing_layer(layer))
}

fn missing_layer(path: &Path) -> String {
    format!("there is no 32-bit layer at {}. {HOW_TO_GET_32_BIT_PARTS}", path.display())
}

fn read(path: &Path, offset: u64) -> Option<[u8; 6]> {
    // Opening a pipe would wait for its writer.
    let (file, mut bytes) = (path.is_file().then(|| File::open(path))?.ok()?, [0; 6]);
    file::read_exact_at(&file, &mut bytes, offset).ok().map(|()| bytes)
}

/// Whether the file is a 32-bit program for Linux or Windows; `None` if it is no program.
fn is_32_bit(path: &Path) -> Option<bool> {
    let read = |offset| read(path, offset);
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

    #[test]
    #[cfg(unix)]
    fn a_32_bit_wine_does_not_make_its_program_one_and_a_windows_program_may_need_no_layer() {
        let folder = tempfile::tempdir().unwrap();
        let [wine, game, unseen] =
            ["wine", "game.exe", "unseen.exe"].map(|it| folder.path().join(it));
        std::fs::write(&wine, b"\x7fELF\x01\x01").unwrap();
        std::fs::write(&game, [&b"MZ"[..], &[0; 58], b"\x40\0\0\0PE\0\0\x4c\x01"].concat())
            .unwrap();
        let startup = Startup::default();
        let command = [wine.clone().into(), r"C:\game.exe".into()];
        assert_eq!(program_32(&command, None, &startup), Some(Program32::Linux(wine)));
        assert_eq!(program_32(&command, Some(unseen), &startup), None);
        let program = program_32(&command, Some(game.clone()), &startup).unwrap();
        assert!(
            explain(&program, Path::new("layer"))[1].contains("WoW64")
                && program == Program32::Windows(game)
        );
    }
}

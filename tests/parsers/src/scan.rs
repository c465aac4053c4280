//! The search for SPIR-V in a program's files, and the reflection of what it finds.

use std::{
    fs,
    io::{Cursor, Write},
    ops::ControlFlow,
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use vkwarm_predict::scan::{self, Event};
use vkwarm_recipe::{Hash, Kind, Object};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{input, objects, pieces};

const FILE: u8 = 0;
/// Each piece is an entry of a zip archive.
const ENTRIES: u8 = 1;
/// A module as a recording would hold it, which need not be one that a scan accepts.
const MODULE: u8 = 2;

pub fn check(form: u8, bytes: &[u8], folder: &Path) -> bool {
    match form % 3 {
        FILE => check_file(bytes, folder),
        ENTRIES => check_file(&zip(pieces(bytes).take(8), CompressionMethod::Zstd), folder),
        _ => objects::check(&Object { kind: Kind::Shader, bytes: bytes.into() }),
    }
}

fn check_file(bytes: &[u8], folder: &Path) -> bool {
    fs::write(folder.join("data"), bytes).unwrap();
    let (found, finished) = (AtomicBool::new(false), AtomicBool::new(false));
    scan::scan(&scan::list(folder).unwrap().files, &|event| {
        match event {
            Event::Shader { hash, code, .. } => {
                assert_eq!(hash, Hash::of(code));
                objects::check(&Object { kind: Kind::Shader, bytes: code.into() });
                found.store(true, Relaxed);
            }
            Event::Finished { .. } => finished.store(true, Relaxed),
            Event::Read(_) => {}
        }
        ControlFlow::Continue(())
    });
    assert!(finished.into_inner(), "the file was never reported");
    found.into_inner()
}

fn zip<'a>(entries: impl IntoIterator<Item = &'a [u8]>, method: CompressionMethod) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, entry) in entries.into_iter().enumerate() {
        writer
            .start_file(name.to_string(), SimpleFileOptions::default().compression_method(method))
            .unwrap();
        writer.write_all(entry).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn starts() -> Vec<Vec<u8>> {
    let (first, second) = (objects::SHADERS[0], objects::SHADERS[3]);
    let inner = zip([second], CompressionMethod::Deflated);
    let mut starts = vec![
        input(FILE, &[b"odd", &first[..200], second, b"end"]),
        input(FILE, &[&inner]),
        input(FILE, &[zip([first, &inner], CompressionMethod::Stored)]),
        input(ENTRIES, &[first, &inner]),
    ];
    starts.extend(objects::SHADERS.iter().map(|code| input(MODULE, &[code])));
    starts
}

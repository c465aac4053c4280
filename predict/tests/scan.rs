//! Scans folders of made-up game files.

use std::{
    collections::BTreeSet,
    fs,
    io::{Cursor, Write},
    ops::ControlFlow,
    os::unix::fs::symlink,
    path::Path,
    sync::Mutex,
};

use vkwarm_predict::scan::{self, Event};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// A module that `mark` tells apart, with `padding` instructions in its function.
fn module(mark: u32, padding: usize) -> Vec<u8> {
    let main = u32::from_le_bytes(*b"main");
    let head = [0x0723_0203, 0x1_0000, mark, 9, 0, 0x2_0011, 1, 0x3_000e, 0, 1];
    let start = [0x5_000f, 5, 1, main, 0, 0x2_0013, 2, 0x3_0021, 3, 2, 0x5_0036, 2, 1, 0, 3];
    let words = [&head[..], &start, &[0x4_0008, 1, 2, 3].repeat(padding), &[0x1_0038]].concat();
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn zipped(method: CompressionMethod, entries: &[&[u8]]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (index, bytes) in entries.iter().enumerate() {
        writer
            .start_file(index.to_string(), SimpleFileOptions::default().compression_method(method))
            .unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[derive(Default)]
struct Found {
    shaders: BTreeSet<Vec<u8>>,
    problems: Vec<String>,
    read: u64,
}

fn scan_files(files: &[scan::File]) -> Found {
    let found = Mutex::new(Found::default());
    let is_whole = scan::scan(files, &|event| {
        let mut found = found.lock().unwrap();
        match event {
            Event::Read(bytes) => found.read += bytes,
            Event::Shader { code, .. } => assert!(found.shaders.insert(code.to_vec())),
            Event::Finished { problem, .. } => {
                found.problems.extend(problem.map(|it| it.to_string()))
            }
        }
        ControlFlow::Continue(())
    });
    assert!(is_whole);
    found.into_inner().unwrap()
}

fn scan_bytes(bytes: &[u8]) -> Found {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("data"), bytes).unwrap();
    let found = scan_files(&scan::list(folder.path()).unwrap().files);
    assert_eq!(found.read, bytes.len() as u64);
    found
}

#[test]
fn modules_are_found_whole_at_any_offset() {
    let mut random = fastrand::Rng::with_seed(3);
    let (mut pack, mut expected) = (Vec::new(), BTreeSet::new());
    for mark in 0..300 {
        let gap = if mark % 3 == 0 { 0 } else { random.usize(..9000) };
        pack.extend((0..gap).map(|_| random.u8(..)));
        let code = module(mark, if mark == 7 { 40_000 } else { random.usize(..400) });
        pack.extend(&code);
        expected.insert(code);
    }
    assert!(scan_bytes(&pack).shaders == expected);
}

#[test]
fn a_module_is_found_across_the_edge_of_a_read() {
    let code = module(1, 0);
    for before_edge in [1, 3, 4, 19, 22, code.len() - 1, code.len()] {
        let pack = [vec![0; (128 << 10) - before_edge], code.clone(), vec![0; 9]].concat();
        assert_eq!(scan_bytes(&pack).shaders, [code.clone()].into());
    }
}

#[test]
fn a_module_is_found_behind_one_that_was_cut_off() {
    let (cut, whole) = (module(1, 3), module(2, 3));
    for length in 1..cut.len() - 4 {
        let found = scan_bytes(&[&cut[..length], &whole].concat()).shaders;
        assert!(found.contains(&whole), "cut at {length}");
    }
}

#[test]
fn archives_are_searched_stored_deflated_nested_and_appended() {
    let [a, b, c, d] = [1, 2, 3, 4].map(|mark| module(mark, 50));
    let inner = zipped(CompressionMethod::Deflated, &[&c]);
    let outer = zipped(CompressionMethod::Deflated, &[&[b"xyz", &a[..], &b].concat(), &inner, &a]);
    assert_eq!(scan_bytes(&outer).shaders, [a, b, c.clone()].into());
    let appended = [b"\x7fELF".to_vec(), zipped(CompressionMethod::Stored, &[&d, &inner])].concat();
    assert_eq!(scan_bytes(&appended).shaders, [c, d].into());
}

#[test]
fn bombs_and_damage_are_reported_and_cost_only_their_own_part() {
    let code = module(1, 50);
    let zeros = zipped(CompressionMethod::Zstd, &[&vec![0; 16 << 20]]);
    let bomb =
        zipped(CompressionMethod::Deflated, &[&[&code[..]][..], &[&zeros[..]; 500]].concat());
    let found = scan_bytes(&bomb);
    assert_eq!(found.shaders, [code.clone()].into());
    assert_eq!(found.problems, ["it holds an archive that inflates over 100 times"]);

    let deep = (0..3).fold(code, |inner, _| zipped(CompressionMethod::Zstd, &[&inner]));
    assert!(scan_bytes(&deep).problems[0].contains("nested too deeply"));
    assert!(scan_bytes(&deep[..deep.len() - 30]).problems[0].contains("cannot be unpacked"));
}

#[test]
fn link_loops_and_vanished_files_do_not_stop_a_scan() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::write(at("a.spv"), module(1, 0)).unwrap();
    fs::write(at("gone"), "").unwrap();
    for (target, name) in [(".", "again"), ("self", "self"), ("a.spv", "b.spv")] {
        symlink(target, at(name)).unwrap();
    }
    let listing = scan::list(folder.path()).unwrap();
    assert_eq!(listing.files.len(), 3);
    assert_eq!(listing.folder_links, [at("again")]);
    assert_eq!(listing.unreadable[0].0, at("self"));
    fs::remove_file(at("gone")).unwrap();
    let found = scan_files(&listing.files);
    assert_eq!((found.shaders.len(), found.problems.len()), (1, 1));
    assert!(scan::list(Path::new(&at("gone"))).is_err());
}

#[test]
fn a_scan_that_is_broken_off_finishes_no_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("large"), vec![0; 1 << 20]).unwrap();
    let is_whole = scan::scan(&scan::list(folder.path()).unwrap().files, &|event| {
        assert!(matches!(event, Event::Read(_)));
        ControlFlow::Break(())
    });
    assert!(!is_whole);
}

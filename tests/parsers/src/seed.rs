//! Seeds, and the objects that they carry.

use std::{fs, path::Path};

use vkwarm_cache_format::{
    Record,
    seed::{self, Contents, Program, Seed},
};
use vkwarm_recipe::{Kind, Object};
use xxhash_rust::xxh3::xxh3_64;

use crate::{input, objects, pieces, random, records, u32_at};

/// A file, less its checksum.
const FILE: u8 = 0;
/// Each piece is a block, uncompressed.
const BLOCKS: u8 = 1;
/// One object, after its kind. In a block, its length and its place in the order would be fixed.
const OBJECT: u8 = 2;

const START: &[u8] = b"vkwarm\0S\x01\0\0\0";

pub fn check(form: u8, bytes: &[u8], folder: &Path) -> bool {
    match form % 3 {
        FILE => check_file(bytes, folder),
        BLOCKS => check_file(&pack(bytes), folder),
        _ => bytes.split_first().is_some_and(|(&kind, bytes)| {
            Kind::from_byte(kind)
                .is_some_and(|kind| objects::check(&Object { kind, bytes: bytes.into() }))
        }),
    }
}

fn check_file(bytes: &[u8], folder: &Path) -> bool {
    let [path, once, twice] = ["in", "once", "twice"].map(|name| folder.join(name));
    fs::write(&path, [bytes, &xxh3_64(bytes).to_le_bytes()].concat()).unwrap();
    let Ok(seed) = Seed::open(&path) else { return false };
    for record in seed.records() {
        if let Ok(Record::Object(object)) = record {
            objects::check(&object);
        }
    }
    if seed.summary().is_err() {
        return false;
    }
    seed::merge(&[seed], true, &once).unwrap();
    seed::merge(&[&path, &once].map(|it| Seed::open(it).unwrap()), true, &twice).unwrap();
    assert!(fs::read(once).unwrap() == fs::read(twice).unwrap(), "merging a repeat changed a seed");
    true
}

fn pack(bytes: &[u8]) -> Vec<u8> {
    let mut file = START.to_vec();
    for block in pieces(bytes) {
        let stored = zstd::bulk::compress(block, 1).unwrap();
        file.extend([stored.len(), block.len()].map(|it| (it as u32).to_le_bytes()).as_flattened());
        file.extend(stored);
    }
    file
}

fn unpack(file: &[u8]) -> Vec<Vec<u8>> {
    let (mut blocks, mut rest) = (Vec::new(), &file[START.len()..]);
    while let Some(stored) = u32_at(rest, 0) {
        blocks.push(zstd::decode_all(&rest[8..8 + stored]).unwrap());
        rest = &rest[8 + stored..];
    }
    blocks
}

pub fn starts() -> Vec<Vec<u8>> {
    let mut starts = Vec::new();
    for number in 0..3 {
        let cache =
            records::Cache::with(&[objects::recordings(number), records::one_of_each()].concat());
        let path = cache.home.path().join("seed");
        let program = Program { name: "game".into(), version: Some("1".into()) };
        let contents = Contents { code: number == 2, derived: true };
        seed::export(&cache.snapshot(), &program, contents, &path).unwrap();
        let file = fs::read(path).unwrap();
        let file = &file[..file.len() - 8];
        starts.extend([input(FILE, &[file]), input(BLOCKS, &unpack(file))]);
    }
    let object = |it: &Object| input(OBJECT, &[[&[it.kind as u8], &it.bytes[..]].concat()]);
    starts.extend(random::objects(2, 10).1.iter().map(object));
    starts
}

//! Caches and parts: every way of reading one, then repair and compaction.

use std::{fs, path::Path};

use vkwarm_cache_format::{Compiled, Folder, Policy, Record, Result, Snapshot, Writer};
use vkwarm_recipe::Hash;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{input, objects, records};

/// A slot and the records after the header, with whatever checksums they have.
const DAMAGED: u8 = 0;
/// The same, with every checksum made right.
const FORGED: u8 = 1;
/// A part, with every checksum made right.
const PART: u8 = 2;

// The sizes and places of `docs/internals/cache-format.md`.
const SLOT: usize = 48;
const SECOND_SLOT: usize = 4096;
const CACHE_START: usize = 8192;
const PART_START: usize = 20;
const HEAD: usize = 42;

pub fn check(form: u8, bytes: &[u8], folder: &Path) -> bool {
    let path = folder.join("game.cache");
    match form % 3 {
        PART => merge(bytes, &path).unwrap(),
        form => fs::write(&path, cache_file(bytes, form == FORGED)).unwrap(),
    }
    let _ = Snapshot::open_without_salvage(&path).map(|it| it.usages().count());
    let found = Snapshot::open(&path).is_ok_and(|snapshot| read(&snapshot) > 0);
    if mend(&path).is_ok() {
        let snapshot = Snapshot::open(&path).unwrap();
        records::assert_holds(&snapshot, &[records::note("mended", Some("yes"))]);
    }
    found
}

/// A part comes from a worker, and so nothing in it may stop a merge.
fn merge(bytes: &[u8], path: &Path) -> Result<()> {
    let mut part = bytes.to_vec();
    seal_records(&mut part, PART_START);
    let mut writer = Writer::open(path)?;
    for record in records::gpu(1) {
        writer.put(&record)?;
    }
    let parts = Folder::of(path).path().join("parts");
    fs::create_dir_all(&parts).unwrap();
    for role in ["layer".to_owned(), format!("worker-{}", records::variant(1))] {
        fs::write(parts.join(format!("{}.{role}", Hash::of(role.as_bytes()))), &part).unwrap();
    }
    writer.merge_all()?;
    writer.commit()
}

/// Asks for everything, and counts the pipelines and results that came back.
fn read(snapshot: &Snapshot) -> usize {
    let _ = (snapshot.profiles(), snapshot.generations(), snapshot.stamps(), snapshot.variants());
    let _ = (snapshot.notes(""), snapshot.shader_uses().count(), snapshot.check());
    let _ = snapshot.sizes().map(|it| it.savings(&[records::stamp(1).id()].into()));
    let _ = snapshot.shader_by_identifier(records::id(5), &[9; 20]);
    for (_, hash) in snapshot.objects().flatten() {
        let _ = (
            snapshot.object(hash).map(|it| it.as_ref().map(objects::check)),
            snapshot.verdict(hash),
        );
    }
    let mut compiled = Compiled::default();
    let results = snapshot.outcomes().flatten().filter(|&(variant, identity, _)| {
        let _ = snapshot.result_size(variant, identity);
        snapshot.result(variant, identity, &mut compiled).unwrap_or(false)
    });
    results.count() + snapshot.usages().flatten().count()
}

fn mend(path: &Path) -> Result<()> {
    let mut writer = Writer::open(path)?;
    writer.put(&records::used(1, 4))?;
    writer.commit()?;
    writer.repair()?;
    let forget = [records::id(1)].into();
    writer.compact(&Policy { forget, drop_unused_shaders: true, ..Policy::default() })?;
    writer.put(&records::note("mended", Some("yes")))?;
    writer.commit()
}

fn cache_file(bytes: &[u8], forged: bool) -> Vec<u8> {
    let Some((slot, records)) = bytes.split_at_checked(SLOT) else { return bytes.to_vec() };
    let mut file = [slot, &[0; CACHE_START - SLOT], records].concat();
    if forged {
        let checksum = xxh3_64(&file[..SLOT - 8]);
        file[SLOT - 8..SLOT].copy_from_slice(&checksum.to_le_bytes());
        seal_records(&mut file, CACHE_START);
    }
    file.copy_within(..SLOT, SECOND_SLOT);
    file
}

/// Takes each record to end where the next marker is, and writes its length and checksums.
fn seal_records(file: &mut [u8], start: usize) {
    let Some(marker) = file.get(start..start + 8).map(<[u8]>::to_vec) else { return };
    let mut at = start;
    while let Some(rest) = file.get(at + HEAD..) {
        let length = memchr::memmem::find(rest, &marker).unwrap_or(rest.len());
        let (head, value) = file[at..at + HEAD + length].split_at_mut(HEAD);
        if start == PART_START && head[25] == 0 && length > 0 {
            head[9..25].copy_from_slice(&Hash::of(&value[1..]).0);
        }
        head[26..30].copy_from_slice(&(length as u32).to_le_bytes());
        head[30..38].copy_from_slice(&xxh3_64(value).to_le_bytes());
        let check = xxh3_64_with_seed(&head[..38], at as u64) as u32;
        head[38..].copy_from_slice(&check.to_le_bytes());
        at += HEAD + length;
    }
}

/// One record of each kind, with a result that is small enough to leave the rest to be mutated.
fn small_records() -> Vec<Record> {
    let mut all = records::one_of_each();
    for record in &mut all {
        if let Record::Result { compiled, .. } = record {
            compiled.binaries[0].data = b"code".repeat(20);
        }
    }
    all
}

pub fn starts() -> Vec<Vec<u8>> {
    let all = [small_records(), objects::recordings(2)].concat();
    let segments = records::Cache::with(&all);
    segments.put(&[records::used(1, 9), records::note("import/a", None)]);
    let levels = records::Cache::with(&(0..70).map(|it| records::used(it, 1)).collect::<Vec<_>>());
    let with_dictionary = include_bytes!("../../../cache-format/tests/golden/version-1.cache");
    let small = records::Cache::with(&small_records());
    let mut starts = Vec::new();
    for file in [small.bytes(), segments.bytes(), levels.bytes(), with_dictionary.to_vec()] {
        let bytes = [&file[..SLOT], &file[CACHE_START..]].concat();
        starts.extend([DAMAGED, FORGED].map(|form| input(form, &[&bytes])));
    }
    let mut part = small.folder().create_layer_part().unwrap();
    all.iter().try_for_each(|it| part.put(it)).and_then(|()| part.flush()).unwrap();
    starts.push(input(PART, &[fs::read(small.folder().parts().unwrap()[0].path()).unwrap()]));
    starts
}

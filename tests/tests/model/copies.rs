//! Which records of recordings have a good copy, and in which file.
//!
//! Caches and parts are read from the bytes that `docs/internals/cache-format.md` gives, and not with
//! the product's reader, so that a copy which the product overlooks still counts. A backup has one
//! checksum, so it is good as a whole or not at all.

use std::{collections::BTreeSet, ops::Range, path::Path};

use vkwarm_cache_format::{Record, seed::Seed};
use vkwarm_recipe::Hash;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub const CACHE_HEADER_SIZE: usize = 8192;
pub const SLOT_OFFSETS: [usize; 2] = [0, 4096];
pub const SLOT_SIZE: usize = 48;
const HEAD_SIZE: usize = 42;
const PART_TABLE: u8 = 18;
const REMOVED_CLASS: u8 = 255;

/// One record of a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Piece {
    Object(Hash),
    Usage(Hash),
    Profile(Hash),
    Generation(Hash),
}

#[derive(Default)]
pub struct Copies {
    pub cache: BTreeSet<Piece>,
    pub parts: BTreeSet<Piece>,
    pub backup: BTreeSet<Piece>,
}

impl Copies {
    pub fn has(&self, piece: &Piece) -> bool {
        [&self.cache, &self.parts, &self.backup].iter().any(|file| file.contains(piece))
    }
}

/// An intact record of a recording, in a cache or a part.
pub struct Frame {
    pub piece: Piece,
    pub bytes: Range<usize>,
    is_removal: bool,
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

/// The size of the record at `offset`, if both of its checksums hold.
fn intact_size(file: &[u8], offset: usize) -> Option<usize> {
    let head = file.get(offset..offset + HEAD_SIZE)?;
    let head_check = xxh3_64_with_seed(&head[..38], offset as u64) & u64::from(u32::MAX);
    let size = HEAD_SIZE + number(&head[26..30]) as usize;
    let value = file.get(offset + HEAD_SIZE..offset + size)?;
    (head_check == number(&head[38..]) && xxh3_64(value) == number(&head[30..38])).then_some(size)
}

pub fn frames(file: &[u8], start: usize) -> Vec<Frame> {
    let (mut frames, mut offset) = (Vec::new(), start);
    while offset < file.len() {
        let size = if file[offset] == 0xf7 { intact_size(file, offset) } else { None };
        let Some(size) = size else {
            offset += 1;
            continue;
        };
        let record = &file[offset..offset + size];
        let (hash, class) = (Hash(record[9..25].try_into().unwrap()), record[25]);
        let piece = match (record[8], class) {
            (0, _) | (PART_TABLE, 0) => Some(Piece::Object(hash)),
            (1, _) => Some(Piece::Usage(hash)),
            (3, _) => Some(Piece::Profile(hash)),
            (4, _) => Some(Piece::Generation(hash)),
            (PART_TABLE, 2) => piece_of(&postcard::from_bytes(&record[HEAD_SIZE..]).unwrap()),
            _ => None,
        };
        let (bytes, is_removal) = (offset..offset + size, class == REMOVED_CLASS);
        frames.extend(piece.map(|piece| Frame { piece, bytes, is_removal }));
        offset += size;
    }
    frames
}

fn piece_of(record: &Record) -> Option<Piece> {
    match record {
        Record::Object(object) => Some(Piece::Object(object.hash())),
        Record::Usage { identity, .. } => Some(Piece::Usage(*identity)),
        Record::Profile(known) => Some(Piece::Profile(known.profile.id())),
        Record::Generation(generation) => Some(Piece::Generation(generation.id())),
        _ => None,
    }
}

/// The pieces in a cache, up to the end of the commit that its header names, if it names one.
pub fn in_cache(file: &[u8]) -> BTreeSet<Piece> {
    let commit_end = SLOT_OFFSETS.into_iter().find_map(|offset| {
        let slot = file.get(offset..offset + SLOT_SIZE)?;
        (xxh3_64(&slot[..40]) == number(&slot[40..]))
            .then(|| (number(&slot[16..24]) + number(&slot[12..16])) as usize + HEAD_SIZE)
    });
    let committed = &file[..commit_end.unwrap_or(usize::MAX).min(file.len())];
    let mut pieces = BTreeSet::new();
    for Frame { piece, is_removal, .. } in frames(committed, CACHE_HEADER_SIZE) {
        let _ = if is_removal { pieces.remove(&piece) } else { pieces.insert(piece) };
    }
    pieces
}

/// Whether a part's header says that a later release wrote it. The header has no checksum, so one
/// flipped byte can say so too, and this release must then leave the part alone.
pub fn is_newer_part(file: &[u8]) -> bool {
    file.get(8).is_some_and(|&version| version > 1)
}

pub fn in_part(file: &[u8]) -> impl Iterator<Item = Piece> + use<> {
    frames(if is_newer_part(file) { &[] } else { file }, 0).into_iter().map(|frame| frame.piece)
}

pub fn in_backup(path: &Path) -> BTreeSet<Piece> {
    let pieces = |seed: Seed| seed.records().filter_map(|it| piece_of(&it.unwrap())).collect();
    Seed::open(path).map(pieces).unwrap_or_default()
}

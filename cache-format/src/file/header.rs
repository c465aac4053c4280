//! The two slots at the start of a cache, which say what it is and name its latest commit.
//!
//! A commit writes the first slot, syncs, and then writes the same bytes to the second. So one slot
//! is whole whenever the power fails, and between commits either slot can be lost without losing
//! data.

use memchr::memmem;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Entry, Log, Marker, Table,
    frame::{self, field},
};
use crate::{Error, Result};

const MAGIC: [u8; 8] = *b"vkwarm\0C";
const VERSION: u32 = 1;
const SLOT_SIZE: usize = 48;
/// The offsets of the two slots, which are in separate disk blocks.
pub const SLOT_OFFSETS: [u64; 2] = [0, 4096];
/// Where the records start.
pub const START: u64 = 8192;
/// How much of each end of a file with no header is searched for records.
const MARKER_SEARCH_SIZE: u64 = 4 << 20;
/// The limit of a record's offset, for which the index has 48 bits.
const MAX_OFFSET: u64 = 1 << 48;

/// The contents of a header slot, which name one commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub marker: Marker,
    pub sequence: u64,
    /// The commit's last record.
    pub manifest: Entry,
}

impl Slot {
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = [
            &MAGIC[..],
            &VERSION.to_le_bytes(),
            &self.manifest.length.to_le_bytes(),
            &self.manifest.offset.to_le_bytes(),
            &self.sequence.to_le_bytes(),
            &self.marker.0,
        ]
        .concat();
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    fn decode(bytes: &[u8; SLOT_SIZE]) -> Option<Self> {
        let manifest = Entry {
            key: Table::Manifest.unnamed(),
            class: 0,
            length: u32::from_le_bytes(field(bytes, 12)),
            offset: u64::from_le_bytes(field(bytes, 16)),
        };
        let sequence = u64::from_le_bytes(field(bytes, 24));
        let slot = Self { marker: Marker(field(bytes, 32)), sequence, manifest };
        let plausible = (START..MAX_OFFSET).contains(&manifest.offset)
            && manifest.length as usize <= crate::limits::MAX_RECORD;
        (plausible && slot.encode() == bytes).then_some(slot)
    }
}

/// What the start of a cache says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header {
    /// The file has no bytes.
    Empty,
    /// The latest commit, and whether each slot is intact.
    Committed { latest: Slot, intact: [bool; 2] },
    /// Both slots are damaged. The records, if any are left, have this marker.
    Lost(Option<Marker>),
}

fn read_slots(log: &Log) -> Result<[[u8; SLOT_SIZE]; 2]> {
    let mut slots = [[0; SLOT_SIZE]; 2];
    for (bytes, offset) in slots.iter_mut().zip(SLOT_OFFSETS) {
        log.read_at(bytes, offset)?;
    }
    Ok(slots)
}

fn latest_of(slots: &[[u8; SLOT_SIZE]; 2]) -> Option<Slot> {
    Slot::decode(&slots[0]).or_else(|| Slot::decode(&slots[1]))
}

/// The latest commit that a slot names.
pub fn latest(log: &Log) -> Result<Option<Slot>> {
    Ok(latest_of(&read_slots(log)?))
}

/// Reads the header, and refuses a file that is not a cache of this version.
pub fn read(log: &Log) -> Result<Header> {
    let slots = read_slots(log)?;
    if let Some(latest) = latest_of(&slots) {
        let intact = slots.each_ref().map(|slot| Slot::decode(slot).is_some());
        return Ok(Header::Committed { latest, intact });
    }
    let path = log.path.to_path_buf();
    let named = slots.iter().filter(|slot| slot.starts_with(&MAGIC));
    let version = named.map(|slot| u32::from_le_bytes(field(slot, 8))).min();
    if let Some(version) = version.filter(|&version| version > VERSION) {
        return Err(Error::Newer { path, version });
    }
    match log.size()? {
        0 => Ok(Header::Empty),
        size => match find_marker(log, size)? {
            None if version.is_none() => Err(Error::Foreign { path }),
            marker => Ok(Header::Lost(marker)),
        },
    }
}

/// Finds the marker of a file with no header, by searching for the head of a record. The end of the
/// file is searched first: the last record is a manifest, which holds no byte that a stranger
/// chose.
fn find_marker(log: &Log, size: u64) -> Result<Option<Marker>> {
    let mut bytes = vec![0; size.min(MARKER_SEARCH_SIZE) as usize];
    for start in [size.saturating_sub(MARKER_SEARCH_SIZE), 0] {
        let count = log.read_at(&mut bytes, start)?;
        let found = memmem::rfind_iter(&bytes[..count], &Marker::PREFIX).find_map(|at| {
            let rest = &bytes[at..count];
            let marker = Marker(*rest.first_chunk()?);
            let entry = frame::parse_head(marker, start + at as u64, rest)?;
            (entry.key.table != Table::PartRecord).then_some(marker)
        });
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

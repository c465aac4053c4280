//! A record as a part holds it: uncompressed, and not yet trusted.

use vkwarm_recipe::{Hash, Kind};

use crate::{
    Compiled, Record, Result,
    file::{Appender, Entry, Table},
    limits::{self, MAX_BINARIES, MAX_ENTRY, MAX_INFLATED, within},
    values::{self, split_hash},
};

const OBJECT: u8 = 0;
const RESULT: u8 = 1;
const OTHER: u8 = 2;

/// One record of a part. Objects and results borrow their bytes from the part's buffer.
pub enum PartRecord<'a> {
    /// An object whose hash has been checked.
    Object {
        kind: Kind,
        hash: Hash,
        bytes: &'a [u8],
    },
    /// A result, with each binary's key and data.
    Result {
        variant: Hash,
        identity: Hash,
        binaries: Vec<(&'a [u8], &'a [u8])>,
    },
    Other(Box<Record>),
}

impl<'a> PartRecord<'a> {
    pub fn parse(entry: &Entry, value: &'a [u8]) -> Option<Self> {
        let hash = entry.key.hash;
        match (entry.key.table, entry.class) {
            (Table::PartRecord, OBJECT) => {
                let (&kind, bytes) = value.split_first()?;
                let kind = Kind::from_byte(kind)?;
                (Hash::of(bytes) == hash).then_some(Self::Object { kind, hash, bytes })
            }
            (Table::PartRecord, RESULT) => {
                let (variant, rest) = split_hash(value)?;
                Some(Self::Result { variant, identity: hash, binaries: parse_binaries(rest)? })
            }
            (Table::PartRecord, OTHER) => values::decode(value).map(Self::Other),
            _ => None,
        }
    }
}

fn parse_binaries(mut rest: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    let mut binaries = Vec::new();
    while !rest.is_empty() && binaries.len() < MAX_BINARIES {
        let (&[key_size, ref data_size @ ..], after) = rest.split_first_chunk::<5>()?;
        let (key, after) = after.split_at_checked(usize::from(key_size))?;
        let (data, after) = after.split_at_checked(u32::from_le_bytes(*data_size) as usize)?;
        binaries.push((key, data));
        rest = after;
    }
    rest.is_empty().then_some(binaries)
}

pub fn append(file: &mut Appender, record: &Record) -> Result<Entry> {
    match record {
        Record::Object(object) => {
            within("an object's size", object.bytes.len(), MAX_INFLATED)?;
            let key = Table::PartRecord.key(object.hash());
            file.append(key, OBJECT, &[&[object.kind as u8], &object.bytes])
        }
        Record::Result { variant, identity, compiled } => {
            append_result(file, *variant, *identity, compiled)
        }
        other => {
            let value = values::encode(other);
            within("an entry's size", value.len(), MAX_ENTRY)?;
            file.append(Table::PartRecord.unnamed(), OTHER, &[&value])
        }
    }
}

fn append_result(
    file: &mut Appender,
    variant: Hash,
    identity: Hash,
    it: &Compiled,
) -> Result<Entry> {
    let sizes = || it.binaries.iter().map(|binary| (binary.key.len(), binary.data.len()));
    limits::result_within(sizes())?;
    let heads: Vec<_> =
        sizes().map(|(key, data)| ([key as u8], (data as u32).to_le_bytes())).collect();
    let mut pieces = vec![&variant.0[..]];
    for ((key_size, data_size), binary) in heads.iter().zip(&it.binaries) {
        pieces.extend([&key_size[..], data_size, &binary.key, &binary.data]);
    }
    file.append(Table::PartRecord.key(identity), RESULT, &pieces)
}

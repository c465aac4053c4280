//! An object's record: its class is the object's kind, and its value the compressed bytes.

use vkwarm_recipe::{Kind, Object};

use super::compressed::Compressed;
use crate::file::Entry;

pub fn parse_object(entry: &Entry, value: &[u8]) -> Option<Object> {
    let mut object = Object { kind: Kind::from_byte(entry.class)?, bytes: Vec::new() };
    Compressed::parse(value)?.decompress(&mut object.bytes)?;
    Some(object)
}

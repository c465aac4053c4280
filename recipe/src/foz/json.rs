//! JSON parsed into an arena, with its text borrowed. A map for each object would cost more than
//! all the rest of an import.

use std::fmt;

use bumpalo::{Bump, collections::Vec as ArenaVec};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::limits;

#[derive(Clone, Copy, Debug)]
pub enum Json<'a> {
    Unsigned(u64),
    Negative(i64),
    Float(f64),
    Text(&'a str),
    Array(&'a [Json<'a>]),
    Object(&'a [(&'a str, Json<'a>)]),
    /// `null`, `true` or `false`, which no known key holds.
    Other,
}

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("its JSON is {0} bytes, and the limit is {limit}", limit = limits::JSON_SIZE)]
    TooLarge(usize),
    #[error("its JSON is not UTF-8")]
    Encoding(#[from] std::str::Utf8Error),
    #[error("its JSON does not parse ({0})")]
    Syntax(#[from] serde_json::Error),
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a [u8], arena: &'a Bump) -> Result<Self, JsonError> {
        if text.len() > limits::JSON_SIZE {
            return Err(JsonError::TooLarge(text.len()));
        }
        let mut parser = serde_json::Deserializer::from_str(str::from_utf8(text)?);
        let json = Builder { arena, depth: 0 }.deserialize(&mut parser)?;
        parser.end()?;
        Ok(json)
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.members().iter().find(|member| member.0 == key).map(|member| member.1)
    }

    /// The keys and values of a JSON object. Empty for any other value.
    pub fn members(self) -> &'a [(&'a str, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn array(self) -> Option<&'a [Self]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub fn text(self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn integer<T: TryFrom<u64> + TryFrom<i64>>(self) -> Option<T> {
        match self {
            Self::Unsigned(number) => number.try_into().ok(),
            Self::Negative(number) => number.try_into().ok(),
            _ => None,
        }
    }

    pub fn float(self) -> Option<f32> {
        match self {
            Self::Unsigned(number) => Some(number as f32),
            Self::Negative(number) => Some(number as f32),
            Self::Float(number) => Some(number as f32),
            _ => None,
        }
    }

    /// A handle, which is another entry's hash in hex, or 0 for none.
    pub fn handle(self) -> Option<u64> {
        u64::from_str_radix(self.text()?, 16).ok()
    }
}

#[derive(Clone, Copy)]
struct Builder<'a> {
    arena: &'a Bump,
    depth: usize,
}

impl Builder<'_> {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        match self.depth {
            limits::JSON_DEPTH => Err(E::custom(format_args!("it nests over {} deep", self.depth))),
            depth => Ok(Self { depth: depth + 1, ..self }),
        }
    }
}

impl<'a> DeserializeSeed<'a> for Builder<'a> {
    type Value = Json<'a>;

    fn deserialize<D: de::Deserializer<'a>>(self, parser: D) -> Result<Json<'a>, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Builder<'a> {
    type Value = Json<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Other)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Json<'a>, E> {
        Ok(Json::Other)
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json<'a>, E> {
        Ok(Json::Unsigned(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'a>, E> {
        Ok(Json::Negative(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'a>, E> {
        Ok(Json::Float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::Text(text))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'a>, E> {
        Ok(Json::Text(self.arena.alloc_str(text)))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut source: A) -> Result<Json<'a>, A::Error> {
        let (inner, mut items) = (self.deeper()?, ArenaVec::new_in(self.arena));
        while let Some(item) = source.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Json::Array(items.into_bump_slice()))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut source: A) -> Result<Json<'a>, A::Error> {
        let (inner, mut members) = (self.deeper()?, ArenaVec::new_in(self.arena));
        while let Some((key, value)) = source.next_entry_seed(inner, inner)? {
            members.push((key.text().unwrap_or_default(), value));
        }
        Ok(Json::Object(members.into_bump_slice()))
    }
}

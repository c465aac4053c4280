//! Serde for a path with any bytes in it, for `#[serde(with)]`. Serde's own refuses a path that is
//! not UTF-8.
//!
//! A UTF-8 path is encoded as serde encodes it. Any other is its bytes: in JSON, an array of numbers.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use vkwarm_platform::os_str;

/// Writes one path.
pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    match path.to_str() {
        Some(text) if serializer.is_human_readable() => serializer.serialize_str(text),
        _ => path.as_os_str().as_encoded_bytes().serialize(serializer),
    }
}

/// Reads one path.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Readable {
        Text(String),
        Bytes(Vec<u8>),
    }
    let bytes = match deserializer.is_human_readable() {
        true => match Readable::deserialize(deserializer)? {
            Readable::Text(text) => text.into_bytes(),
            Readable::Bytes(bytes) => bytes,
        },
        false => Vec::deserialize(deserializer)?,
    };
    Ok(os_str::from_vec(bytes).into())
}

/// The same for a list of paths.
pub mod list {
    use super::*;

    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    struct Item(#[serde(with = "super")] PathBuf);

    /// Writes the paths.
    pub fn serialize<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(paths.iter().cloned().map(Item))
    }

    /// Reads the paths.
    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<PathBuf>, D::Error> {
        Ok(Vec::<Item>::deserialize(from)?.into_iter().map(|item| item.0).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Paths(#[serde(with = "super")] PathBuf, #[serde(with = "list")] Vec<PathBuf>);

    #[test]
    fn a_latin_1_path_comes_back_from_a_frame_and_from_json() {
        let path = PathBuf::from(os_str::from_vec(b"/j\xf6rg".into()));
        let paths = Paths(path.clone(), vec!["/a".into(), path]);
        assert_eq!(frame::decode::<Paths>(&frame::encode(&paths).unwrap()[4..]).unwrap(), paths);
        let json = serde_json::to_string(&paths).unwrap();
        assert_eq!(serde_json::from_str::<Paths>(&json).unwrap(), paths);
    }

    #[test]
    fn a_utf_8_path_is_encoded_as_serde_does() {
        let plain = (PathBuf::from("/é"), vec![PathBuf::from("/a:\"b")]);
        let paths = Paths(plain.0.clone(), plain.1.clone());
        assert_eq!(frame::encode(&paths).unwrap(), frame::encode(&plain).unwrap());
        assert_eq!(serde_json::to_value(&paths).unwrap(), serde_json::to_value(&plain).unwrap());
    }
}

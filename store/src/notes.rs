//! Small JSON values that vkwarm stores in a cache under a key. They stay with the file when it is
//! copied.

use serde::{Serialize, de::DeserializeOwned};
use vkwarm_cache_format::{Record, Result, Snapshot};

/// The note `key`, unless there is none or it does not parse as a `T`.
pub fn read<T: DeserializeOwned>(snapshot: &Snapshot, key: &str) -> Result<Option<T>> {
    Ok(snapshot.note(key)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}

/// The record that sets the note `key`.
pub fn record(key: impl Into<String>, value: &impl Serialize) -> Record {
    let value = serde_json::to_vec(value).expect("notes are plain data");
    Record::Note { key: key.into(), value: Some(value) }
}

/// The records that remove every note whose key starts with `prefix`.
pub fn removals(snapshot: &Snapshot, prefix: &str) -> Result<Vec<Record>> {
    Ok(snapshot.notes(prefix)?.into_keys().map(|key| Record::Note { key, value: None }).collect())
}

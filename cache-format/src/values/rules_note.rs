//! The note which says that a cache's recipes are as the present capture rules make them.

use serde::{Deserialize, Serialize};
use vkwarm_recipe::{Kind, capture::RULES_REVISION};

use crate::{
    file::{Key, Table},
    manifest::{Manifest, Revision},
};

const NAME: &str = "capture-rules";

#[derive(Serialize, Deserialize)]
struct RulesNote {
    rules: u32,
    /// The cache's revision of recordings when the note was written. An earlier vkwarm that adds
    /// recipes changes the revision without updating the note, which makes the note invalid.
    recordings: u64,
}

pub fn key() -> Key {
    super::note_key(NAME)
}

/// The value of the note's record, for a cache at `revision`.
pub fn encode(revision: Revision) -> Vec<u8> {
    encode_for(RULES_REVISION, revision)
}

fn encode_for(rules: u32, Revision { recordings, .. }: Revision) -> Vec<u8> {
    super::encode(&(NAME, super::encode(&RulesNote { rules, recordings })))
}

/// Whether the `value` of the note's record holds for a cache at `revision`.
pub fn holds(value: &[u8], revision: Revision) -> bool {
    let note = super::decode::<(String, Vec<u8>)>(value);
    note.and_then(|(_, bytes)| super::decode::<RulesNote>(&bytes))
        .is_some_and(|note| note.rules >= RULES_REVISION && note.recordings == revision.recordings)
}

/// Whether the cache has any object that the capture rules apply to. If not, it needs no note.
pub fn is_needed(manifest: &Manifest) -> bool {
    manifest.tally.sum(|it| it.table == Table::Object && it.class != Kind::Shader as u8).count > 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_holds_until_the_rules_or_the_recordings_change() {
        let mut revision = Revision::default();
        let [earlier, later] =
            [RULES_REVISION - 1, RULES_REVISION + 1].map(|it| encode_for(it, revision));
        let value = encode(revision);
        assert!(holds(&value, revision) && holds(&later, revision));
        assert!(!holds(&earlier, revision) && !holds(&[], revision));
        revision.note_change(Table::Usage);
        assert!(!holds(&value, revision));
    }
}

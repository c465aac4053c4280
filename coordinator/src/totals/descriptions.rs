//! The descriptions that workers have sent in one run.

use std::collections::BTreeMap;

use vkwarm_protocol::{
    description::{Description, Piece},
    frame,
};
use vkwarm_recipe::Hash;

/// The most bytes of a run's descriptions is this, plus the next for each of its pipelines.
const MAX_BYTES: usize = 256 << 20;
const MAX_BYTES_PER_PIPELINE: usize = 16 << 10;

/// Each pipeline's description. They are kept encoded, which takes a third of the memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Descriptions {
    encoded: BTreeMap<Hash, Vec<u8>>,
    bytes: usize,
}

impl Descriptions {
    /// The description of a pipeline, if all of it has come.
    pub fn get(&self, identity: Hash) -> Option<Description> {
        frame::decode(self.encoded.get(&identity)?).ok()
    }

    /// Every whole description, in order of identity.
    pub fn iter(&self) -> impl Iterator<Item = (Hash, Description)> {
        self.encoded.keys().filter_map(|&identity| Some((identity, self.get(identity)?)))
    }

    /// Adds a piece, unless it is for none of the run's `pipelines`, which are sorted, or is too
    /// much. The error says what the worker did.
    pub(crate) fn add(&mut self, piece: Piece, pipelines: &[Hash]) -> Result<(), String> {
        pipelines.binary_search(&piece.identity).map_err(|_| "described another pipeline")?;
        let limit =
            MAX_BYTES.saturating_add(MAX_BYTES_PER_PIPELINE.saturating_mul(pipelines.len()));
        let is_too_much = self.bytes + piece.bytes.len() > limit;
        if piece.is_first || is_too_much {
            self.bytes -= self.encoded.remove(&piece.identity).map_or(0, |old| old.len());
        }
        if is_too_much {
            return Err(format!("sent over {} MiB of descriptions", limit >> 20));
        }
        self.bytes += piece.bytes.len();
        self.encoded.entry(piece.identity).or_default().extend(piece.bytes);
        Ok(())
    }

    /// Adds the descriptions of `other` whose pipelines have none here.
    pub(crate) fn join(&mut self, other: Self) {
        for (identity, bytes) in other.encoded {
            self.encoded.entry(identity).or_insert(bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_counts_once_all_of_its_last_sending_has_come() {
        let (identity, other) = (Hash([1; 16]), Hash([2; 16]));
        let shaders = [(identity, "x".repeat(frame::MAX_FRAME))].into();
        let sent = Description { shaders, ..Description::default() };
        let (pieces, mut all) = (sent.pieces(identity), Descriptions::default());
        all.add(pieces[0].clone(), &[identity]).unwrap();
        assert_eq!(all.get(identity), None);
        pieces.iter().for_each(|piece| all.add(piece.clone(), &[identity]).unwrap());
        assert_eq!(all.get(identity), Some(sent));
        assert!(all.add(pieces[0].clone(), &[other]).is_err());
    }
}

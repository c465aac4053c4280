//! What must be remembered of an object in order to capture those that refer to it.

use crate::{DecodeError, Facts, Hash, Kind, Object, Reference, canonical_bytes::Head};

/// An object's name, and the facts about it that decide which members may be garbage in the objects
/// that refer to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    /// What the object is.
    pub kind: Kind,
    /// Its name.
    pub hash: Hash,
    /// The facts that capture needs of the object.
    pub facts: Facts,
}

impl Known {
    /// The shader whose SPIR-V has this hash.
    pub fn shader(hash: Hash) -> Self {
        Self { kind: Kind::Shader, hash, facts: Facts::default() }
    }

    /// Hashes `object`, and reads its facts from the head of its bytes.
    pub fn of(object: &Object) -> Result<Self, DecodeError> {
        let facts = match object.kind {
            Kind::Shader => Facts::default(),
            _ => Head::read(object)?.facts,
        };
        Ok(Self { kind: object.kind, hash: object.hash(), facts })
    }

    /// How other objects mention this one.
    pub fn reference(&self) -> Reference {
        Reference { kind: self.kind, hash: self.hash }
    }
}

/// The kind that a handle of the schema's kind `declared` has, in an object of kind `owner`.
pub(crate) fn kind_of_handle(declared: Kind, owner: Kind) -> Kind {
    if declared.is_pipeline() { owner } else { declared }
}

/// Whether an object of kind `actual` can stand where a handle of kind `wanted` does.
pub(crate) fn fits(wanted: Kind, actual: Kind) -> bool {
    wanted == actual || (wanted, actual) == (Kind::RenderPass, Kind::RenderPass2)
}

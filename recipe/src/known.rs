//! What must be remembered of an object in order to capture those that refer to it.

use crate::{DecodeError, Hash, Kind, Object, Reference, bytes::Head};

/// An object's name, and the facts about it that decide what its users may leave as garbage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    /// What the object is.
    pub kind: Kind,
    /// Its name.
    pub hash: Hash,
    /// What capture needs of it.
    pub facts: Facts,
}

/// For a render pass, which subpasses draw to what; for a graphics pipeline, the parts that it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Facts(pub(crate) [u64; 2]);

/// What a graphics pipeline has, itself or through its libraries.
#[derive(Clone, Copy, Default)]
pub(crate) struct Contents {
    /// `vk::library_part` bits.
    pub parts: u32,
    pub discards: bool,
    pub mesh: bool,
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

impl Facts {
    pub(crate) const MAX_SUBPASSES: u32 = u64::BITS;

    pub(crate) fn add_subpass(&mut self, subpass: usize, colour: bool, depth: bool) {
        self.0[0] |= u64::from(colour) << subpass;
        self.0[1] |= u64::from(depth) << subpass;
    }

    /// Whether the subpass has a colour attachment, and whether a depth or stencil one.
    pub(crate) fn subpass(self, subpass: u32) -> [bool; 2] {
        self.0.map(|mask| mask.checked_shr(subpass).is_some_and(|bits| bits & 1 != 0))
    }

    pub(crate) fn of_contents(Contents { parts, discards, mesh }: Contents) -> Self {
        Self([u64::from(parts & 0xf) | u64::from(discards) << 4 | u64::from(mesh) << 5, 0])
    }

    pub(crate) fn contents(self) -> Contents {
        let bits = self.0[0] as u32;
        Contents { parts: bits & 0xf, discards: bits & 0x10 != 0, mesh: bits & 0x20 != 0 }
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

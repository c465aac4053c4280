//! The few facts about a render pass or a graphics pipeline that the head of its bytes stores.

/// For a render pass, which subpasses have colour and depth attachments; for a graphics pipeline,
/// the library parts that it has.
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

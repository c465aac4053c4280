//! What is known of any struct from its sType alone.

use super::generated_struct_types::STRUCT_TYPES;

/// Enough to name a chained struct, and to copy it.
#[derive(Debug, PartialEq, Eq)]
pub struct StructType {
    /// Its sType.
    pub s_type: u32,
    /// Its Vulkan name.
    pub name: &'static str,
    /// Its size on this target.
    pub size: usize,
    /// Its alignment on this target.
    pub align: usize,
}

impl StructType {
    /// The struct with this sType. `None` if it is newer than vk.xml, or private to a loader or
    /// driver.
    pub fn of(s_type: u32) -> Option<&'static Self> {
        STRUCT_TYPES.binary_search_by_key(&s_type, |it| it.s_type).ok().map(|at| &STRUCT_TYPES[at])
    }

    /// The struct's name, or else its number.
    pub fn describe(s_type: u32) -> String {
        Self::of(s_type).map_or_else(|| format!("sType {s_type}"), |it| it.name.into())
    }
}

/// A row of the generated table, with this target's size and alignment. `layouts` has them for
/// 64-bit targets, and for 32-bit targets that align a `u64` to 4 and to 8 bytes.
pub(super) const fn row(
    s_type: u32,
    name: &'static str,
    layouts: [(usize, usize); 3],
) -> StructType {
    let (size, align) = match (size_of::<usize>(), align_of::<u64>()) {
        (8, _) => layouts[0],
        (_, 4) => layouts[1],
        _ => layouts[2],
    };
    StructType { s_type, name, size, align }
}

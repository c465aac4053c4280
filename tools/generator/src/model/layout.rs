//! The size and alignment that C gives a struct.

use super::{
    index::Model,
    types::{Member, Struct, Type},
};

/// What a target's struct layout depends on.
#[derive(Clone, Copy)]
pub struct Abi {
    /// The size of a pointer.
    pub pointer: usize,
    /// The alignment of a 64-bit number in a struct.
    pub alignment_of_u64: usize,
}

/// The 32-bit types that vk.xml leaves to other headers. Except for `FOREIGN_64_BIT`, the other
/// such types are as wide as a pointer.
const FOREIGN_32_BIT: [&str; 6] = [
    "DWORD",
    "GgpStreamDescriptor",
    "xcb_visualid_t",
    "xcb_window_t",
    "zx_handle_t",
    // Video structs are only pointed at, so what is held in place is an enum.
    "StdVideo",
];
const FOREIGN_64_BIT: &str = "GgpFrameToken";

impl Model {
    /// The size and alignment of `item`.
    pub fn layout(&self, item: &Struct, abi: Abi) -> (usize, usize) {
        let (mut size, mut align) = (0usize, 1);
        for member in &item.members {
            let (its_size, its_align) = self.member_layout(member, abi);
            let offset = if item.is_union { 0 } else { size.next_multiple_of(its_align) };
            size = size.max(offset + its_size);
            align = align.max(its_align);
        }
        (size.next_multiple_of(align), align)
    }

    fn member_layout(&self, member: &Member, abi: Abi) -> (usize, usize) {
        let decl = &member.decl;
        assert!(!decl.is_bit_field(), "the layout of bit field {} is not known", decl.name);
        let (size, align) = match self.type_of(&decl.ty) {
            _ if decl.is_pointer() => (abi.pointer, abi.pointer),
            Type::Struct(inner) => self.layout(inner, abi),
            Type::Scalar("u8" | "i8") => (1, 1),
            Type::Scalar("u16" | "i16") => (2, 2),
            Type::Scalar("u64" | "i64" | "f64") | Type::Handle => (8, abi.alignment_of_u64),
            Type::Opaque if decl.ty == FOREIGN_64_BIT => (8, abi.alignment_of_u64),
            Type::Opaque if FOREIGN_32_BIT.iter().any(|it| decl.ty.starts_with(it)) => (4, 4),
            Type::Scalar("usize") | Type::Opaque => (abi.pointer, abi.pointer),
            Type::Scalar(_) => (4, 4),
        };
        (size * member.array.unwrap_or(1), align)
    }
}

//! Tables that describe every struct that canonical bytes can hold.
//!
//! Capture, the tree and `materialise` interpret these tables, so none of them has code for each
//! struct. `sType`, `pNext` and members that are never stored are not listed.

use crate::Kind;

macro_rules! schema {
    ($($name:ident: $id:ident = $s_type:expr, [$($extender:ident),*] {
        $($field:ident: $member:literal, $ty:expr, $shape:expr $(, $mark:ident)*;)*
    })*) => {
        /// Names a struct in a `match`. Its numbers change with vk.xml, and are never stored.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Id { $($id),* }

        /// Every struct, by name.
        pub static STRUCTS: &[&Struct] = &[$(&$name),*];

        $(pub static $name: Struct = Struct {
            id: Id::$id,
            name: concat!("Vk", stringify!($id)),
            s_type: $s_type,
            size: size_of::<vk::$id>(),
            extenders: &[$(&$extender),*],
            members: &[$(
                Member::new($member, std::mem::offset_of!(vk::$id, $field), $ty, $shape)$(.$mark())*
            ),*],
        };)*
    };
}

#[rustfmt::skip]
#[allow(missing_docs)]
mod generated;

pub use generated::*;

/// A Vulkan struct.
pub struct Struct {
    /// Which one it is.
    pub id: Id,
    /// Its Vulkan name, such as `VkSamplerCreateInfo`.
    pub name: &'static str,
    /// Its sType, if it has one and with it a chain.
    pub s_type: Option<u32>,
    /// Its size on this target.
    pub size: usize,
    /// The stored structs that may be chained to it, by rising sType.
    pub extenders: &'static [&'static Struct],
    /// Its stored members, in Vulkan's order.
    pub members: &'static [Member],
}

/// A member of a struct or union.
#[derive(Debug)]
pub struct Member {
    /// Its Vulkan name, such as `pStages`.
    pub name: &'static str,
    /// Its offset on this target.
    pub offset: usize,
    /// The type of its elements.
    pub ty: Type,
    /// How many elements it has, and where they are.
    pub shape: Shape,
    /// Whether the pointer may be null even though its count is not zero.
    pub optional: bool,
    /// Whether a handle in it may be null.
    pub nullable: bool,
    /// Whether Vulkan lets the pointer be garbage at times, so that capture needs a rule for it.
    pub unchecked: bool,
}

/// The type of one element.
#[derive(Clone, Copy, Debug)]
pub enum Type {
    /// A byte of text or data.
    Byte,
    /// `uint16_t`.
    U16,
    /// `uint32_t`, an enum, a set of flags or a `VkBool32`.
    U32,
    /// `int32_t`.
    I32,
    /// `uint64_t`, or a set of 64 flags.
    U64,
    /// `size_t`.
    Size,
    /// `float`.
    F32,
    /// A pipeline's `flags`: 32 bits in memory, but all 64 effective bits in bytes and trees.
    PipelineFlags,
    /// Another object. `RenderPass` stands for both forms, and `Graphics` for any library.
    Handle(Kind),
    /// A struct.
    Struct(&'static Struct),
    /// One of several types.
    Union {
        /// The index of the earlier member whose value chooses.
        selector: usize,
        /// Each value of the selector, with the member that it chooses.
        variants: &'static [(u32, Member)],
    },
}

/// How many elements a member has, and where they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One, in place.
    One,
    /// This many, in place.
    Fixed(usize),
    /// A pointer to one.
    Pointer,
    /// A pointer to as many as the earlier member with this index says.
    Array(usize),
    /// Like `Array`, but the order of the elements means nothing.
    Set(usize),
    /// A pointer to 32-bit words, enough for as many bits as the member with this index says.
    Mask(usize),
    /// A pointer to bytes that end in a zero.
    Text,
}

/// Whether the struct with this sType belongs to one call or process, and is never stored.
pub fn is_transient(s_type: u32) -> bool {
    generated::TRANSIENT.contains(&s_type)
}

impl Struct {
    /// The create-info of objects of `kind`. A shader has none.
    pub fn of_kind(kind: Kind) -> Option<&'static Self> {
        Some(match kind {
            Kind::Shader => return None,
            Kind::Sampler => &SAMPLER_CREATE_INFO,
            Kind::YcbcrConversion => &SAMPLER_YCBCR_CONVERSION_CREATE_INFO,
            Kind::SetLayout => &DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
            Kind::PipelineLayout => &PIPELINE_LAYOUT_CREATE_INFO,
            Kind::RenderPass => &RENDER_PASS_CREATE_INFO,
            Kind::RenderPass2 => &RENDER_PASS_CREATE_INFO2,
            Kind::Graphics => &GRAPHICS_PIPELINE_CREATE_INFO,
            Kind::Compute => &COMPUTE_PIPELINE_CREATE_INFO,
            Kind::RayTracing => &RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
            Kind::ShaderObjects => &SHADER_OBJECTS_CREATE_INFO,
        })
    }

    /// The kind of object that this struct creates.
    pub fn kind(&self) -> Option<Kind> {
        (0..).map_while(Kind::from_byte).find(|&kind| Self::of_kind(kind) == Some(self))
    }

    /// The struct with this sType.
    pub fn of_s_type(s_type: u32) -> Option<&'static Self> {
        STRUCTS.iter().copied().find(|it| it.s_type == Some(s_type))
    }

    /// The struct with this sType, if it may be chained to this one.
    pub fn extender(&self, s_type: u32) -> Option<&'static Self> {
        self.extenders.iter().copied().find(|it| it.s_type == Some(s_type))
    }

    /// The index of the member with this Vulkan name.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.members.iter().position(|member| member.name == name)
    }
}

/// Structs are compared by address, so that a copy made elsewhere never passes for a struct of the
/// schema.
impl PartialEq for Struct {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl std::fmt::Debug for Struct {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

impl Member {
    const fn new(name: &'static str, offset: usize, ty: Type, shape: Shape) -> Self {
        Self { name, offset, ty, shape, optional: false, nullable: false, unchecked: false }
    }

    const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    const fn nullable(self) -> Self {
        Self { nullable: true, ..self }
    }

    const fn unchecked(self) -> Self {
        Self { unchecked: true, ..self }
    }
}

impl Type {
    /// The distance between elements in memory. Unions are never in arrays, and give zero.
    pub fn stride(self) -> usize {
        match self {
            Self::Byte => 1,
            Self::U16 => 2,
            Self::U32 | Self::I32 | Self::F32 | Self::PipelineFlags => 4,
            Self::U64 | Self::Handle(_) => 8,
            Self::Size => size_of::<usize>(),
            Self::Struct(inner) => inner.size,
            Self::Union { .. } => 0,
        }
    }
}

impl Shape {
    /// The index of the member that gives the number of elements.
    pub fn counter(self) -> Option<usize> {
        match self {
            Self::Array(index) | Self::Set(index) | Self::Mask(index) => Some(index),
            _ => None,
        }
    }

    /// The number of elements, when the counter's value is `count`.
    pub fn length(self, count: u64) -> u64 {
        if matches!(self, Self::Mask(_)) { count.div_ceil(32) } else { count }
    }
}

/// The member of a union that `selector` chooses.
pub fn variant(variants: &'static [(u32, Member)], selector: u64) -> Option<&'static Member> {
    variants.iter().find(|(value, _)| u64::from(*value) == selector).map(|(_, member)| member)
}

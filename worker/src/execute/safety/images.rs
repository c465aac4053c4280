//! The images that can be made up, and the instructions that use them.

use ash::vk::{self, Format as F};
use spirv::{Dim, ImageFormat, ImageOperands as Operands, Op};

use super::{
    Contents, Doubt, Shown,
    flow::Run,
    program::Instruction,
    races::Space,
    range::Range,
    state::{State, Value},
    types::{Shape, Type},
};

const IN_IMAGE: Doubt = Doubt::Access("a texel's coordinate");

/// The image that fits a shader's declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Picture {
    pub view: vk::ImageViewType,
    pub format: vk::Format,
    pub texel_bytes: u32,
}

impl Picture {
    /// From an `OpTypeImage`, whose components are of type `component`.
    pub(super) fn declared(it: &Instruction, component: &Type) -> Shown<Self> {
        let (is_depth, is_arrayed, is_multisampled) = (it.at(3) == 1, it.at(4) != 0, it.at(5) != 0);
        let view = match (Dim::from_u32(it.at(2)), is_arrayed) {
            _ if is_depth || is_multisampled => Err("a depth or multisampled image"),
            (Some(Dim::Dim2D), false) => Ok(vk::ImageViewType::TYPE_2D),
            (Some(Dim::Dim2D), true) => Ok(vk::ImageViewType::TYPE_2D_ARRAY),
            (Some(Dim::Dim3D), false) => Ok(vk::ImageViewType::TYPE_3D),
            (Some(Dim::DimBuffer), _) => Err("a texel buffer"),
            _ => Err("an image that is neither 2D nor 3D"),
        };
        let view = view.map_err(Doubt::unsupported)?;
        let format = ImageFormat::from_u32(it.at(7)).and_then(|it| format(it, component));
        let (format, texel_bytes) =
            format.ok_or_else(|| Doubt::unsupported("a rare image format"))?;
        Ok(Self { view, format, texel_bytes })
    }

    /// Its extent if the shader asks for it or only samples it.
    pub(super) fn usual_extent(self) -> [u64; 3] {
        [128, 128, if self.view == vk::ImageViewType::TYPE_2D { 1 } else { 4 }]
    }

    /// The extent that every device allows.
    fn largest_extent(self) -> [u64; 3] {
        if self.view == vk::ImageViewType::TYPE_3D { [256; 3] } else { [4096, 4096, 256] }
    }

    fn axes(self) -> usize {
        if self.view == vk::ImageViewType::TYPE_2D { 2 } else { 3 }
    }
}

fn format(declared: ImageFormat, component: &Type) -> Option<(vk::Format, u32)> {
    use ImageFormat::*;
    Some(match (declared, &component.shape) {
        _ if component.bits() != 32 => return None,
        (Rgba32f, _) | (Unknown, Shape::Float { .. }) => (F::R32G32B32A32_SFLOAT, 16),
        (Rgba32i, _) | (Unknown, Shape::Integer { is_signed: true, .. }) => {
            (F::R32G32B32A32_SINT, 16)
        }
        (Rgba32ui | Unknown, _) => (F::R32G32B32A32_UINT, 16),
        (Rgba16f, _) => (F::R16G16B16A16_SFLOAT, 8),
        (Rgba16, _) => (F::R16G16B16A16_UNORM, 8),
        (Rgba16i, _) => (F::R16G16B16A16_SINT, 8),
        (Rgba16ui, _) => (F::R16G16B16A16_UINT, 8),
        (Rgba8, _) => (F::R8G8B8A8_UNORM, 4),
        (Rgba8Snorm, _) => (F::R8G8B8A8_SNORM, 4),
        (Rgba8i, _) => (F::R8G8B8A8_SINT, 4),
        (Rgba8ui, _) => (F::R8G8B8A8_UINT, 4),
        (Rgb10A2, _) => (F::A2B10G10R10_UNORM_PACK32, 4),
        (R11fG11fB10f, _) => (F::B10G11R11_UFLOAT_PACK32, 4),
        (Rg32f, _) => (F::R32G32_SFLOAT, 8),
        (Rg32ui, _) => (F::R32G32_UINT, 8),
        (Rg16f, _) => (F::R16G16_SFLOAT, 4),
        (Rg8, _) => (F::R8G8_UNORM, 2),
        (R32f, _) => (F::R32_SFLOAT, 4),
        (R32i, _) => (F::R32_SINT, 4),
        (R32ui, _) => (F::R32_UINT, 4),
        (R16f, _) => (F::R16_SFLOAT, 2),
        (R16ui, _) => (F::R16_UINT, 2),
        (R8, _) => (F::R8_UNORM, 1),
        (R8ui, _) => (F::R8_UINT, 1),
        _ => return None,
    })
}

impl Run<'_> {
    /// A read, fetch or write of one texel.
    pub fn texel(&mut self, state: &State, it: &Instruction) -> Shown {
        let (image, coordinate, more) = match it.op {
            Op::ImageWrite => (it.at(0), it.at(1), 3),
            _ => (it.at(2), it.at(3), 4),
        };
        let (place, picture) = self.image(state, image)?;
        let operands = Operands::from_bits_retain(it.at(more));
        let harmless = Operands::MAKE_TEXEL_AVAILABLE
            | Operands::MAKE_TEXEL_VISIBLE
            | Operands::NON_PRIVATE_TEXEL
            | Operands::VOLATILE_TEXEL
            | Operands::SIGN_EXTEND
            | Operands::ZERO_EXTEND
            | Operands::NONTEMPORAL;
        if !(harmless | Operands::LOD).contains(operands) {
            return Err(Doubt::unsupported("an offset to a texel's coordinate"));
        }
        if operands.contains(Operands::LOD) {
            first_level(state, it.at(more + 1))?;
        }
        let (mut first, mut last) = ([0; 3], [0; 3]);
        for (axis, limit) in picture.largest_extent().into_iter().take(picture.axes()).enumerate() {
            let range = state.get(coordinate).part(axis).range();
            (first[axis], last[axis]) = range.and_then(|it| it.below(limit)).ok_or(IN_IMAGE)?;
        }
        let number = |[x, y, z]: [u64; 3]| z << 32 | y << 16 | x;
        let texels = (number(first), number(last) + 1);
        self.note(Space::Descriptor(place), texels, it.op == Op::ImageWrite);
        self.needs[place].reach(last.map(|at| at + 1)).then_some(()).ok_or(IN_IMAGE)
    }

    /// A sample or a gather, which the sampler keeps within the image.
    pub fn sample(&mut self, state: &State, it: &Instruction) -> Shown {
        let (place, picture) = self.image(state, it.at(2))?;
        self.needs[place].reach(picture.usual_extent()).then_some(()).ok_or(IN_IMAGE)
    }

    /// The answer to a query of an image's size, which fixes that size.
    pub fn image_size(&mut self, state: &State, it: &Instruction) -> Shown<Value> {
        let (place, picture) = self.image(state, it.at(2))?;
        if it.op == Op::ImageQuerySizeLod {
            first_level(state, it.at(3))?;
        }
        let (extent, bits) = (picture.usual_extent(), self.program.types.get(it.at(0))?.bits());
        let sides = extent.map(|side| Value::Integer(Range::exactly(side, bits)));
        let size = Value::Parts(sides[..picture.axes()].into());
        self.needs[place].fix(extent).then_some(size).ok_or(IN_IMAGE)
    }

    fn image(&self, state: &State, id: u32) -> Shown<(usize, Picture)> {
        if let &Value::Image(place) = state.get(id)
            && let Contents::Image(picture, _) = self.inputs.resources[place].contents
        {
            return Ok((place, picture));
        }
        Err(Doubt::unsupported("an image that is chosen at run time"))
    }
}

fn first_level(state: &State, id: u32) -> Shown {
    let level = state.get(id).range().and_then(Range::exact);
    if level == Some(0) { Ok(()) } else { Err(Doubt::Access("an image's level")) }
}

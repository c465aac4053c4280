//! Chooses the Vulkan view type and format for an image that a shader declares.

use ash::vk::{self, Format as F};
use spirv::{Dim, ImageFormat};

use super::{
    instruction::Instruction,
    plan::ImageKind,
    types::{Shape, Type},
};
use crate::unproven::{Proven, Unproven};

/// The kind of image for an `OpTypeImage` whose components are of type `component`.
pub fn image_kind(it: &Instruction, component: &Type) -> Proven<ImageKind> {
    let (is_depth, is_arrayed, is_multisampled) = (it.at(3) == 1, it.at(4) != 0, it.at(5) != 0);
    let view = match (Dim::from_u32(it.at(2)), is_arrayed) {
        _ if is_depth || is_multisampled => Err("a depth or multisampled image"),
        (Some(Dim::Dim2D), false) => Ok(vk::ImageViewType::TYPE_2D),
        (Some(Dim::Dim2D), true) => Ok(vk::ImageViewType::TYPE_2D_ARRAY),
        (Some(Dim::Dim3D), false) => Ok(vk::ImageViewType::TYPE_3D),
        (Some(Dim::DimBuffer), _) => Err("a texel buffer"),
        _ => Err("an image that is neither 2D nor 3D"),
    };
    let view = view.map_err(Unproven::unsupported)?;
    let format = ImageFormat::from_u32(it.at(7)).and_then(|it| format(it, component));
    let (format, texel_bytes) =
        format.ok_or_else(|| Unproven::unsupported("a rare image format"))?;
    Ok(ImageKind { view, format, texel_bytes })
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

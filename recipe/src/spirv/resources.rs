//! The descriptors that a shader uses.

use ash::vk::DescriptorType;
use spirv::{Decoration, Dim, Op, StorageClass};

use super::declarations::{Declarations, Variable};

/// What a shader expects behind a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "each is named for its descriptor type")]
pub enum Resource {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
    /// Something that this reader does not know, which no descriptor is taken to fit.
    Unknown,
}

impl Resource {
    /// Whether a descriptor of this type can be bound to this resource.
    pub fn accepts(self, descriptor: DescriptorType) -> bool {
        use DescriptorType as D;
        let accepted: &[D] = match self {
            Self::Sampler => &[D::SAMPLER, D::COMBINED_IMAGE_SAMPLER],
            Self::CombinedImageSampler => &[D::COMBINED_IMAGE_SAMPLER],
            Self::SampledImage => &[D::SAMPLED_IMAGE, D::COMBINED_IMAGE_SAMPLER],
            Self::StorageImage => &[D::STORAGE_IMAGE],
            Self::UniformTexelBuffer => &[D::UNIFORM_TEXEL_BUFFER],
            Self::StorageTexelBuffer => &[D::STORAGE_TEXEL_BUFFER],
            Self::UniformBuffer => {
                &[D::UNIFORM_BUFFER, D::UNIFORM_BUFFER_DYNAMIC, D::INLINE_UNIFORM_BLOCK]
            }
            Self::StorageBuffer => &[D::STORAGE_BUFFER, D::STORAGE_BUFFER_DYNAMIC],
            Self::InputAttachment => &[D::INPUT_ATTACHMENT],
            Self::AccelerationStructure => &[D::ACCELERATION_STRUCTURE_KHR],
            Self::Unknown => &[],
        };
        accepted.contains(&descriptor)
    }
}

/// One binding that a shader uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// The kind of resource that the shader declares at this binding.
    pub resource: Resource,
    /// How many descriptors; 0 for an array whose length the shader leaves open.
    pub count: u32,
    /// An input attachment's index in its subpass.
    pub attachment: Option<u32>,
}

impl Declarations<'_> {
    /// The binding of `variable`, if it has one.
    pub(super) fn binding(&self, variable: &Variable) -> Option<Binding> {
        let binding = self.decoration(variable.id, Decoration::Binding)?;
        let (element, count) = self.types.get(&variable.pointee).map_or((0, 1), |it| it.element);
        Some(Binding {
            set: self.decoration(variable.id, Decoration::DescriptorSet).unwrap_or(0),
            binding,
            resource: self.resource(variable.class, element).unwrap_or(Resource::Unknown),
            count,
            attachment: self.decoration(variable.id, Decoration::InputAttachmentIndex),
        })
    }

    fn resource(&self, class: StorageClass, element: u32) -> Option<Resource> {
        let definition = self.types.get(&element)?.definition;
        let is_old_storage = self.decoration(element, Decoration::BufferBlock).is_some();
        Some(match (class, definition.op()) {
            (StorageClass::StorageBuffer, _) => Resource::StorageBuffer,
            (StorageClass::Uniform, _) if is_old_storage => Resource::StorageBuffer,
            (StorageClass::Uniform, _) => Resource::UniformBuffer,
            (_, Op::TypeSampler) => Resource::Sampler,
            (_, Op::TypeAccelerationStructureKHR) => Resource::AccelerationStructure,
            (_, Op::TypeSampledImage) => match self.image(definition.at(1))? {
                Resource::SampledImage => Resource::CombinedImageSampler,
                other => other,
            },
            (_, Op::TypeImage) => self.image(element)?,
            _ => return None,
        })
    }

    fn image(&self, id: u32) -> Option<Resource> {
        const STORAGE: u32 = 2;
        let image = self.types.get(&id)?.definition;
        Some(match (Dim::from_u32(image.at(2))?, image.at(6)) {
            (Dim::DimSubpassData, _) => Resource::InputAttachment,
            (Dim::DimBuffer, STORAGE) => Resource::StorageTexelBuffer,
            (Dim::DimBuffer, _) => Resource::UniformTexelBuffer,
            (_, STORAGE) => Resource::StorageImage,
            _ => Resource::SampledImage,
        })
    }
}

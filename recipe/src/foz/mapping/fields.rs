//! How each member of the schema appears in JSON.
//!
//! By default its key is its Vulkan name without the pointer's `p`, and an array's count is left
//! out. Every departure is in one table, which both directions read.

use std::sync::LazyLock;

use crate::schema::{Id, Member, STRUCTS, Struct};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The member is under its default key. Only pointers may be absent.
    Plain,
    /// The member is not written, because it is the length of an array.
    Implied,
    /// Plain, under this key.
    Renamed(&'static str),
    /// Plain, but absent when its state is dynamic.
    Omissible,
    /// An omissible struct that has its `sType`, though it is in no chain.
    Tagged,
    /// A struct whose keys sit among its parent's.
    Flattened,
    /// A struct that is an array of its members.
    Tuple,
    /// An array that stands for its whole struct.
    Bare,
    /// A handle, whose object's create-info is chained in place of the struct that holds it.
    Inlined,
}

/// The members whose form is not the default. `Plain` marks the counts that are written out.
#[rustfmt::skip]
const SPECIAL_FORMS: &[(Id, &str, Form)] = {
    use {Form::*, Id::*};
    &[
        (DescriptorSetLayoutBinding, "descriptorCount", Plain),
        (MutableDescriptorTypeListEXT, "pDescriptorTypes", Bare),
        (PipelineColorWriteCreateInfoEXT, "attachmentCount", Plain),
        (PipelineDiscardRectangleStateCreateInfoEXT, "discardRectangleCount", Plain),
        (PipelineDynamicStateCreateInfo, "pDynamicStates", Renamed("dynamicState")),
        (PipelineFragmentShadingRateStateCreateInfoKHR, "combinerOps", Omissible),
        (PipelineFragmentShadingRateStateCreateInfoKHR, "fragmentSize", Omissible),
        (PipelineMultisampleStateCreateInfo, "rasterizationSamples", Plain),
        (PipelineSampleLocationsStateCreateInfoEXT, "sampleLocationsInfo", Tagged),
        (PipelineVertexInputDivisorStateCreateInfo, "vertexBindingDivisorCount", Plain),
        (PipelineVertexInputStateCreateInfo, "pVertexAttributeDescriptions", Renamed("attributes")),
        (PipelineVertexInputStateCreateInfo, "pVertexBindingDescriptions", Renamed("bindings")),
        (PipelineViewportStateCreateInfo, "scissorCount", Plain),
        (PipelineViewportStateCreateInfo, "viewportCount", Plain),
        (Rect2D, "extent", Flattened),
        (Rect2D, "offset", Flattened),
        (RenderingAttachmentLocationInfo, "colorAttachmentCount", Plain),
        (RenderingInputAttachmentIndexInfo, "colorAttachmentCount", Plain),
        (SamplerYcbcrConversionCreateInfo, "components", Tuple),
        (SamplerYcbcrConversionInfo, "conversion", Inlined),
        (SpecializationInfo, "dataSize", Plain),
    ]
};

/// The chained structs that Fossilize reads. It refuses an object with any other.
const CHAINABLE: &[Id] = {
    use Id::*;
    &[
        AttachmentDescriptionStencilLayout,
        AttachmentReferenceStencilLayout,
        CustomResolveCreateInfoEXT,
        DepthBiasRepresentationInfoEXT,
        DescriptorSetLayoutBindingFlagsCreateInfo,
        FragmentShadingRateAttachmentInfoKHR,
        GraphicsPipelineLibraryCreateInfoEXT,
        MemoryBarrier2,
        MultisampledRenderToSingleSampledInfoEXT,
        MutableDescriptorTypeCreateInfoEXT,
        PipelineColorBlendAdvancedStateCreateInfoEXT,
        PipelineColorWriteCreateInfoEXT,
        PipelineDiscardRectangleStateCreateInfoEXT,
        PipelineFragmentDensityMapLayeredCreateInfoVALVE,
        PipelineFragmentShadingRateStateCreateInfoKHR,
        PipelineLibraryCreateInfoKHR,
        PipelineRasterizationConservativeStateCreateInfoEXT,
        PipelineRasterizationDepthClipStateCreateInfoEXT,
        PipelineRasterizationLineStateCreateInfo,
        PipelineRasterizationProvokingVertexStateCreateInfoEXT,
        PipelineRasterizationStateStreamCreateInfoEXT,
        PipelineRenderingCreateInfo,
        PipelineRobustnessCreateInfo,
        PipelineSampleLocationsStateCreateInfoEXT,
        PipelineShaderStageRequiredSubgroupSizeCreateInfo,
        PipelineTessellationDomainOriginStateCreateInfo,
        PipelineVertexInputDivisorStateCreateInfo,
        PipelineViewportDepthClampControlCreateInfoEXT,
        PipelineViewportDepthClipControlCreateInfoEXT,
        RayTracingPipelineClusterAccelerationStructureCreateInfoNV,
        RenderPassCreationControlEXT,
        RenderPassFragmentDensityMapCreateInfoEXT,
        RenderPassInputAttachmentAspectCreateInfo,
        RenderPassMultiviewCreateInfo,
        RenderingAttachmentLocationInfo,
        RenderingInputAttachmentIndexInfo,
        SamplerBorderColorComponentMappingCreateInfoEXT,
        SamplerCustomBorderColorCreateInfoEXT,
        SamplerReductionModeCreateInfo,
        SamplerYcbcrConversionInfo,
        ShaderDescriptorSetAndBindingMappingInfoEXT,
        SubpassDescriptionDepthStencilResolve,
    ]
};

pub struct Field {
    pub member: &'static Member,
    pub key: String,
    pub form: Form,
}

/// The fields of `schema`, in the order of its members.
pub fn of(schema: &Struct) -> &'static [Field] {
    static FIELDS: LazyLock<Vec<Vec<Field>>> = LazyLock::new(|| {
        let fields = |it: &'static Struct| (0..it.members.len()).map(|i| field(it, i)).collect();
        STRUCTS.iter().copied().map(fields).collect()
    });
    &FIELDS[schema.id as usize]
}

pub fn is_chainable(schema: &Struct) -> bool {
    CHAINABLE.contains(&schema.id)
}

fn field(schema: &'static Struct, index: usize) -> Field {
    let member = &schema.members[index];
    let special_form = SPECIAL_FORMS.iter().find(|it| it.0 == schema.id && it.1 == member.name);
    let counts = schema.members.iter().any(|other| other.shape.counter() == Some(index));
    let form = special_form.map_or(if counts { Form::Implied } else { Form::Plain }, |it| it.2);
    let key = match (form, member.name.strip_prefix('p')) {
        (Form::Renamed(key), _) => key.to_owned(),
        (_, Some(rest)) if rest.starts_with(char::is_uppercase) => {
            rest[..1].to_lowercase() + &rest[1..]
        }
        _ => member.name.to_owned(),
    };
    Field { member, key, form }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_departure_is_of_a_member_that_exists() {
        for &(id, name, form) in SPECIAL_FORMS {
            let fields = of(STRUCTS[id as usize]);
            assert!(fields.iter().any(|it| it.member.name == name && it.form == form), "{name}");
        }
    }
}

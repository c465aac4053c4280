//! Finds a struct's rule, and runs it on a copy.

use std::mem::MaybeUninit;

use super::{
    context::Context,
    pointer_rules,
    rules::{self, RuleResult},
};
use crate::{schema::Id, vk};

/// Room for a copy of any struct that has a rule.
pub type Scratch = MaybeUninit<[u64; 24]>;

/// Where a struct is in its create-info.
#[derive(Clone, Copy)]
pub struct Place {
    /// The type and address of the cleaned struct that holds or chains it.
    pub parent: Option<(Id, *const u8)>,
    /// The parent's member that leads to it.
    pub member: &'static str,
    /// Its index in that member's array, or else zero.
    pub index: usize,
}

impl Place {
    /// The place of the create-info itself, which has no parent.
    pub const ROOT: Self = Self { parent: None, member: "", index: 0 };

    fn parent(self, wanted: Id) -> Option<*const u8> {
        self.parent.filter(|&(id, _)| id == wanted).map(|(_, address)| address)
    }
}

/// Runs the rule for a struct, and returns the struct to encode: `original` if it has no rule, or
/// else a cleaned copy in `scratch`. `None` if the whole struct is ignored.
///
/// # Safety
/// `original` must point at a struct of type `id`, at `place` in the create-info that `context`
/// describes.
#[inline]
pub unsafe fn clean(
    context: &Context,
    id: Id,
    original: *const u8,
    place: Place,
    scratch: &mut Scratch,
) -> Option<*const u8> {
    // `A in B` gives the rule of `A` its parent too, and leaves an `A` with another parent as it is.
    macro_rules! dispatch {
        ($($name:ident $(in $parent:ident)? => $rule:expr,)*) => {
            match id {
                $(Id::$name => {
                    const { assert!(size_of::<vk::$name>() <= size_of::<Scratch>()) };
                    let copy = scratch.as_mut_ptr().cast::<vk::$name>();
                    copy.write(original.cast::<vk::$name>().read_unaligned());
                    let result = $rule(
                        context,
                        $(&match place.parent(Id::$parent) {
                            Some(parent) => parent.cast::<vk::$parent>().read_unaligned(),
                            None => return Some(original),
                        },)?
                        &mut *copy,
                    );
                    RuleResult::keeps(result).then_some(copy.cast_const().cast())
                })*
                _ => Some(original),
            }
        };
    }
    use rules::{descriptors::*, fragment::*, geometry::*, objects::*, passes::*};
    // SAFETY: `original` and its parent have the types that their arm names, and the scratch space
    // fits the first.
    unsafe {
        dispatch! {
            AttachmentDescription => attachment,
            AttachmentDescription2 => |context, it| attachment2(context, place.index, it),
            AttachmentDescriptionStencilLayout in AttachmentDescription2 => stencil_layouts,
            AttachmentReference => reference,
            AttachmentReference2 => |_, it| reference2(place.member == "pInputAttachments", it),
            AttachmentReferenceStencilLayout in AttachmentReference2 => reference_stencil_layout,
            AttachmentSampleCountInfoAMD => attachment_samples,
            ComputePipelineCreateInfo => compute,
            CustomResolveCreateInfoEXT => custom_resolve,
            DepthBiasRepresentationInfoEXT in PipelineRasterizationStateCreateInfo =>
                bias_representation,
            DescriptorMappingSourceConstantOffsetEXT in DescriptorSetAndBindingMappingEXT =>
                constant_offset,
            DescriptorMappingSourceIndirectIndexArrayEXT in DescriptorSetAndBindingMappingEXT =>
                indirect_index_array,
            DescriptorMappingSourceIndirectIndexEXT in DescriptorSetAndBindingMappingEXT =>
                indirect_index,
            DescriptorMappingSourcePushIndexEXT in DescriptorSetAndBindingMappingEXT => push_index,
            DescriptorMappingSourceShaderRecordIndexEXT in DescriptorSetAndBindingMappingEXT =>
                shader_record_index,
            DescriptorSetLayoutBinding => binding,
            FragmentShadingRateAttachmentInfoKHR => pointer_rules::shading_rate_attachment,
            GraphicsPipelineCreateInfo => graphics,
            GraphicsShaderGroupCreateInfoNV => pointer_rules::shader_group,
            MultisampledRenderToSingleSampledInfoEXT => render_to_single_sampled,
            MultiviewPerViewAttributesInfoNVX => per_view_attributes,
            PipelineColorBlendAdvancedStateCreateInfoEXT => blend_advanced,
            PipelineColorBlendAttachmentState => blend_attachment,
            PipelineColorBlendStateCreateInfo => blend,
            PipelineColorWriteCreateInfoEXT => colour_write,
            PipelineCoverageModulationStateCreateInfoNV => coverage_modulation,
            PipelineCoverageReductionStateCreateInfoNV => coverage_reduction,
            PipelineCoverageToColorStateCreateInfoNV => coverage_to_colour,
            PipelineDepthStencilStateCreateInfo => depth_stencil,
            PipelineDiscardRectangleStateCreateInfoEXT => discard_rectangles,
            PipelineDynamicStateCreateInfo => dynamic_states,
            PipelineFragmentShadingRateEnumStateCreateInfoNV => shading_rate_enum,
            PipelineFragmentShadingRateStateCreateInfoKHR => shading_rate,
            PipelineInputAssemblyStateCreateInfo => input_assembly,
            PipelineMultisampleStateCreateInfo => multisample,
            PipelineRasterizationConservativeStateCreateInfoEXT => conservative,
            PipelineRasterizationDepthClipStateCreateInfoEXT => depth_clip,
            PipelineRasterizationLineStateCreateInfo => line,
            PipelineRasterizationProvokingVertexStateCreateInfoEXT => provoking_vertex,
            PipelineRasterizationStateCreateInfo => rasterization,
            PipelineRasterizationStateStreamCreateInfoEXT => stream,
            PipelineRenderingCreateInfo => rendering,
            PipelineRepresentativeFragmentTestStateCreateInfoNV => representative_test,
            PipelineSampleLocationsStateCreateInfoEXT => sample_locations,
            PipelineTessellationDomainOriginStateCreateInfo => domain_origin,
            PipelineTessellationStateCreateInfo => tessellation,
            PipelineViewportCoarseSampleOrderStateCreateInfoNV => coarse_sample_order,
            PipelineViewportDepthClampControlCreateInfoEXT => depth_clamp_range,
            PipelineViewportDepthClipControlCreateInfoEXT => depth_clip_control,
            PipelineViewportExclusiveScissorStateCreateInfoNV => exclusive_scissors,
            PipelineViewportShadingRateImageStateCreateInfoNV => shading_rate_image,
            PipelineViewportStateCreateInfo => viewport,
            PipelineViewportSwizzleStateCreateInfoNV => swizzle,
            PipelineViewportWScalingStateCreateInfoNV => w_scaling,
            RayTracingPipelineCreateInfoKHR => ray_tracing,
            RayTracingShaderGroupCreateInfoKHR => ray_tracing_group,
            RenderingAttachmentLocationInfo => attachment_locations,
            RenderingInputAttachmentIndexInfo => input_attachment_indices,
            SamplerBlockMatchWindowCreateInfoQCOM in SamplerCreateInfo => block_match_window,
            SamplerBorderColorComponentMappingCreateInfoEXT in SamplerCreateInfo =>
                border_components,
            SamplerCreateInfo => |_, it| sampler(place.parent.is_some(), it),
            SamplerCubicWeightsCreateInfoQCOM in SamplerCreateInfo => cubic_weights,
            SamplerCustomBorderColorCreateInfoEXT in SamplerCreateInfo => custom_border,
            SamplerCustomBorderColorIndexCreateInfoEXT in SamplerCreateInfo => custom_border,
            SamplerYcbcrConversionCreateInfo => ycbcr_conversion,
            ShaderDescriptorSetAndBindingMappingInfoEXT => heap_mappings,
            SubpassDependency2 => pointer_rules::dependency2,
            SubpassDescriptionDepthStencilResolve in SubpassDescription2 =>
                pointer_rules::depth_stencil_resolve,
            VertexInputBindingDescription => vertex_binding,
        }
    }
}

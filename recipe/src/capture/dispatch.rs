//! Finds a struct's rule, and runs it on a copy.

use std::mem::MaybeUninit;

use super::{
    context::Context,
    rules::{self, Verdict},
    survey,
};
use crate::{schema::Id, vk};

/// Room for a copy of any struct that has a rule.
pub type Scratch = MaybeUninit<[u64; 24]>;

/// The struct to encode: `original` or a clean copy in `scratch`, or none if it is ignored whole.
///
/// # Safety
/// `original` must point at a struct of type `id`, in the create-info that `context` describes.
#[inline]
pub unsafe fn clean(
    context: &Context,
    id: Id,
    original: *const u8,
    scratch: &mut Scratch,
) -> Option<*const u8> {
    macro_rules! dispatch {
        ($($name:ident => $rule:expr,)*) => {
            match id {
                $(Id::$name => {
                    const { assert!(size_of::<vk::$name>() <= size_of::<Scratch>()) };
                    let copy = scratch.as_mut_ptr().cast::<vk::$name>();
                    copy.write(original.cast::<vk::$name>().read_unaligned());
                    Verdict::keeps($rule(context, &mut *copy)).then_some(copy.cast_const().cast())
                })*
                _ => Some(original),
            }
        };
    }
    use rules::{fragment::*, geometry::*, objects::*};
    // SAFETY: `original` has the type that its arm names, and the scratch space fits that type.
    unsafe {
        dispatch! {
            AttachmentSampleCountInfoAMD => attachment_samples,
            ComputePipelineCreateInfo => compute,
            CustomResolveCreateInfoEXT => custom_resolve,
            DescriptorSetLayoutBinding => binding,
            GraphicsPipelineCreateInfo => graphics,
            GraphicsShaderGroupCreateInfoNV => shader_group_with_stages,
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
            PipelineFragmentShadingRateEnumStateCreateInfoNV => shading_rate,
            PipelineFragmentShadingRateStateCreateInfoKHR => shading_rate,
            PipelineInputAssemblyStateCreateInfo => input_assembly,
            PipelineMultisampleStateCreateInfo => multisample,
            PipelineRasterizationConservativeStateCreateInfoEXT => conservative,
            PipelineRasterizationDepthClipStateCreateInfoEXT => depth_clip,
            PipelineRasterizationLineStateCreateInfo => line,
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
            RenderingAttachmentLocationInfo => attachment_locations,
            RenderingInputAttachmentIndexInfo => input_attachment_indices,
            SamplerCreateInfo => sampler,
            ShaderDescriptorSetAndBindingMappingInfoEXT => heap_mappings,
            VertexInputBindingDescription => vertex_binding,
        }
    }
}

/// The one rule that must look behind a pointer: a shader group has stages of its own.
unsafe fn shader_group_with_stages(
    context: &Context,
    it: &mut vk::GraphicsShaderGroupCreateInfoNV,
) {
    // SAFETY: a group's stages are never ignored.
    let stages = unsafe { survey::stages(it.p_stages, it.stage_count) };
    rules::geometry::shader_group(context, stages, it);
}

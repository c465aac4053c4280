//! Rules for samplers, set layouts and descriptor heap mappings.
//!
//! A program's pipeline is looked up with the program's own layout, and a worker compiles with a
//! layout made from the recipe. Both must give one key, so a member that a driver hashes into a
//! layout is kept even if Vulkan ignores it.

use ash::vk::{BorderColor, Filter, SamplerAddressMode};

use super::{only_if, value};
use crate::{
    capture::context::Context,
    vk::{self, descriptor_type::*, sampler_create, spirv_resource_type},
};

/// `is_embedded` says that the sampler is part of a heap mapping, and no object of the program's.
pub fn sampler(is_embedded: bool, it: &mut vk::SamplerCreateInfo) {
    it.flags &= !sampler_create::DESCRIPTOR_BUFFER_CAPTURE_REPLAY_EXT;
    if it.anisotropy_enable == 0 {
        it.max_anisotropy = 0.0;
    }
    if it.compare_enable == 0 {
        it.compare_op = 0;
    }
    // RADV hashes an immutable sampler's third address mode into the set layout.
    if is_embedded && it.unnormalized_coordinates != 0 {
        it.address_mode_w = 0;
    }
    if !has_border(it) {
        it.border_color = 0;
    }
}

fn has_border(it: &vk::SamplerCreateInfo) -> bool {
    let modes = [it.address_mode_u, it.address_mode_v, it.address_mode_w];
    modes.contains(&value!(SamplerAddressMode::CLAMP_TO_BORDER))
}

pub fn custom_border<T>(_: &Context, sampler: &vk::SamplerCreateInfo, _: &mut T) -> bool {
    [value!(BorderColor::FLOAT_CUSTOM_EXT), value!(BorderColor::INT_CUSTOM_EXT)]
        .contains(&sampler.border_color)
}

pub fn border_components<T>(_: &Context, sampler: &vk::SamplerCreateInfo, _: &mut T) -> bool {
    has_border(sampler)
}

pub fn cubic_weights<T>(_: &Context, sampler: &vk::SamplerCreateInfo, _: &mut T) -> bool {
    [sampler.mag_filter, sampler.min_filter].contains(&value!(Filter::CUBIC_EXT))
}

pub fn block_match_window<T>(_: &Context, sampler: &vk::SamplerCreateInfo, _: &mut T) -> bool {
    sampler.flags & sampler_create::IMAGE_PROCESSING_QCOM != 0
}

/// The range and the chroma offsets always stay: RADV and NVK hash them into the set layout.
pub fn ycbcr_conversion(_: &Context, it: &mut vk::SamplerYcbcrConversionCreateInfo) {
    let has_external_format = it.format == 0;
    if has_external_format {
        it.components = vk::ComponentMapping::default();
    }
}

pub fn binding(_: &Context, it: &mut vk::DescriptorSetLayoutBinding) {
    let has_samplers = matches!(it.descriptor_type, SAMPLER | COMBINED_IMAGE_SAMPLER);
    only_if(has_samplers, &mut it.p_immutable_samplers);
    // RADV hashes the stages of a dynamic buffer into the set layout, even of an empty binding.
    let is_dynamic = matches!(it.descriptor_type, UNIFORM_BUFFER_DYNAMIC | STORAGE_BUFFER_DYNAMIC);
    if it.descriptor_count == 0 && !is_dynamic {
        it.stage_flags = 0;
    }
}

pub fn heap_mappings<T>(context: &Context, _: &mut T) -> bool {
    context.uses_heaps()
}

/// Defines the rule for one source of a heap mapping. The members named `sampler…` find the sampler
/// of a combined image sampler in the heap: those after `place` always, and those after `index`
/// unless one index holds both the image's and the sampler's.
macro_rules! heap_source {
    ($name:ident: $source:ident, place: [$($place:ident),*] $(, index: [$($index:ident),*])?) => {
        pub fn $name(
            _: &Context,
            mapping: &vk::DescriptorSetAndBindingMappingEXT,
            it: &mut vk::$source,
        ) {
            let maps = |types| mapping.resource_mask & types != 0;
            let maps_combined = maps(spirv_resource_type::COMBINED_SAMPLED_IMAGE_EXT);
            let maps_samplers = maps_combined || maps(spirv_resource_type::SAMPLER_EXT);
            only_if(maps_samplers, &mut it.p_embedded_sampler);
            let reads_sampler_heap = maps_combined && it.p_embedded_sampler.is_null();
            if !reads_sampler_heap {
                $(it.$place = 0;)*
            }
            $(
                if !maps_combined {
                    it.use_combined_image_sampler_index = 0;
                }
                if !reads_sampler_heap || it.use_combined_image_sampler_index != 0 {
                    $(it.$index = 0;)*
                }
            )?
        }
    };
}

heap_source! {
    constant_offset: DescriptorMappingSourceConstantOffsetEXT,
    place: [sampler_heap_offset, sampler_heap_array_stride]
}
heap_source! {
    push_index: DescriptorMappingSourcePushIndexEXT,
    place: [sampler_heap_offset, sampler_heap_index_stride, sampler_heap_array_stride],
    index: [sampler_push_offset]
}
heap_source! {
    indirect_index: DescriptorMappingSourceIndirectIndexEXT,
    place: [sampler_heap_offset, sampler_heap_index_stride, sampler_heap_array_stride],
    index: [sampler_push_offset, sampler_address_offset]
}
heap_source! {
    indirect_index_array: DescriptorMappingSourceIndirectIndexArrayEXT,
    place: [sampler_heap_offset, sampler_heap_index_stride],
    index: [sampler_push_offset, sampler_address_offset]
}
heap_source! {
    shader_record_index: DescriptorMappingSourceShaderRecordIndexEXT,
    place: [sampler_heap_offset, sampler_heap_index_stride, sampler_heap_array_stride],
    index: [sampler_shader_record_offset]
}

//! The properties of a GPU that decide whether it can take a pipeline.
#![allow(unsafe_code)]

use ash::vk;

/// Declares [`Properties`] from each chained struct's field, type and the need that brings it.
macro_rules! properties {
    ($($field:ident: $type:ident if $need:literal,)*) => {
        /// A GPU's properties. A struct that the GPU does not have is all zero.
        #[derive(Clone, Debug, Default)]
        pub struct Properties {
            /// The properties of Vulkan 1.0, which include the limits.
            pub core: vk::PhysicalDeviceProperties,
            $(
                #[doc = concat!("From ", $need, ".")]
                pub $field: vk::$type<'static>,
            )*
        }

        impl Properties {
            /// # Safety
            /// `physical` belongs to `instance`, and `meets` is true only of what both have.
            pub(super) unsafe fn query(
                instance: &ash::Instance,
                physical: vk::PhysicalDevice,
                core: vk::PhysicalDeviceProperties,
                meets: &dyn Fn(&str) -> bool,
            ) -> Self {
                let mut found = Self { core, ..Self::default() };
                if meets("VK_VERSION_1_1") {
                    let mut all = vk::PhysicalDeviceProperties2::default();
                    $(if meets($need) {
                        all = all.push_next(&mut found.$field);
                    })*
                    // SAFETY: the caller vouches for the handle, and Vulkan 1.1 has the function.
                    unsafe { instance.get_physical_device_properties2(physical, &mut all) };
                    $(found.$field.p_next = std::ptr::null_mut();)*
                }
                found
            }
        }
    };
}

properties! {
    subgroup: PhysicalDeviceSubgroupProperties if "VK_VERSION_1_1",
    multiview: PhysicalDeviceMultiviewProperties if "VK_VERSION_1_1",
    float_controls: PhysicalDeviceFloatControlsProperties
        if "VK_VERSION_1_2 or VK_KHR_shader_float_controls",
    descriptor_indexing: PhysicalDeviceDescriptorIndexingProperties
        if "VK_VERSION_1_2 or VK_EXT_descriptor_indexing",
    subgroup_size: PhysicalDeviceSubgroupSizeControlProperties
        if "VK_VERSION_1_3 or VK_EXT_subgroup_size_control",
    inline_uniforms: PhysicalDeviceInlineUniformBlockProperties
        if "VK_VERSION_1_3 or VK_EXT_inline_uniform_block",
    push_descriptors: PhysicalDevicePushDescriptorPropertiesKHR
        if "VK_VERSION_1_4 or VK_KHR_push_descriptor",
    mesh: PhysicalDeviceMeshShaderPropertiesEXT if "VK_EXT_mesh_shader",
    ray_tracing: PhysicalDeviceRayTracingPipelinePropertiesKHR if "VK_KHR_ray_tracing_pipeline",
}

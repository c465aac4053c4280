//! The device functions that the back ends call.

use std::ffi::CString;

use ash::vk;
use vkwarm_recipe::vk as newer;

use crate::DriverError;

macro_rules! functions {
    ($table:ident { $($field:ident: $type:ty = $name:literal,)* }) => {
        #[derive(Clone, Copy)]
        pub(super) struct $table { $(pub $field: $type),* }

        impl $table {
            /// # Safety
            /// `get` must be `device`'s `vkGetDeviceProcAddr`.
            pub unsafe fn load(
                device: vk::Device,
                get: vk::PFN_vkGetDeviceProcAddr,
            ) -> Result<Self, DriverError> {
                // SAFETY: each name is given beside its type.
                unsafe { Ok(Self { $($field: function(device, get, $name)?),* }) }
            }
        }
    };
}

functions!(Core {
    create_compute: vk::PFN_vkCreateComputePipelines = "vkCreateComputePipelines",
    create_graphics: vk::PFN_vkCreateGraphicsPipelines = "vkCreateGraphicsPipelines",
    destroy_pipeline: vk::PFN_vkDestroyPipeline = "vkDestroyPipeline",
    create_cache: vk::PFN_vkCreatePipelineCache = "vkCreatePipelineCache",
    cache_data: vk::PFN_vkGetPipelineCacheData = "vkGetPipelineCacheData",
    destroy_cache: vk::PFN_vkDestroyPipelineCache = "vkDestroyPipelineCache",
    create_layout: vk::PFN_vkCreatePipelineLayout = "vkCreatePipelineLayout",
    destroy_layout: vk::PFN_vkDestroyPipelineLayout = "vkDestroyPipelineLayout",
    create_pass: vk::PFN_vkCreateRenderPass = "vkCreateRenderPass",
    destroy_pass: vk::PFN_vkDestroyRenderPass = "vkDestroyRenderPass",
    create_module: vk::PFN_vkCreateShaderModule = "vkCreateShaderModule",
    destroy_module: vk::PFN_vkDestroyShaderModule = "vkDestroyShaderModule",
});

functions!(RayTracing {
    create: vk::PFN_vkCreateRayTracingPipelinesKHR = "vkCreateRayTracingPipelinesKHR",
});

functions!(ShaderObjects {
    create: vk::PFN_vkCreateShadersEXT = "vkCreateShadersEXT",
    destroy: vk::PFN_vkDestroyShaderEXT = "vkDestroyShaderEXT",
    data: vk::PFN_vkGetShaderBinaryDataEXT = "vkGetShaderBinaryDataEXT",
});

functions!(Binaries {
    create: newer::CreatePipelineBinariesKHR = "vkCreatePipelineBinariesKHR",
    destroy: newer::DestroyPipelineBinaryKHR = "vkDestroyPipelineBinaryKHR",
    key: newer::GetPipelineKeyKHR = "vkGetPipelineKeyKHR",
    data: newer::GetPipelineBinaryDataKHR = "vkGetPipelineBinaryDataKHR",
    release: newer::ReleaseCapturedPipelineDataKHR = "vkReleaseCapturedPipelineDataKHR",
});

/// Looks up the device function called `name`. `F` must be the type of that function, and `get`
/// must be the `vkGetDeviceProcAddr` of `device`.
unsafe fn function<F>(
    device: vk::Device,
    get: vk::PFN_vkGetDeviceProcAddr,
    name: &'static str,
) -> Result<F, DriverError> {
    let terminated = CString::new(name).unwrap_or_default();
    // SAFETY: the caller vouches for `get`, and for `F` being the function's type.
    unsafe {
        let found = get(device, terminated.as_ptr()).ok_or(DriverError::NoFunction(name))?;
        Ok(std::mem::transmute_copy(&found))
    }
}

//! Calls a device's `vkCreate*Pipelines` and `vkDestroyPipeline`. Every back end builds on this.

use std::ptr;

use ash::vk;
use vkwarm_cache_format::Compiled;
use vkwarm_recipe::Kind;

use super::{
    create_info::{CreateInfo, EditedCreateInfo},
    functions,
};
use crate::error::{DriverError, check};

/// The program's `VkAllocationCallbacks`, or null.
pub(super) type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// One device, with the functions that create and destroy its pipelines.
pub(super) struct Creator {
    pub device: vk::Device,
    pub core: functions::Core,
    /// An error if the device has no ray tracing. It is returned when such a pipeline is asked for.
    pub ray_tracing: Result<functions::RayTracing, DriverError>,
    /// Whether the driver can be told to fail rather than compile.
    pub can_forbid_compiling: bool,
    /// Whether the driver can say that it used a `VkPipelineCache`.
    pub has_feedback: bool,
}

impl Creator {
    /// Creates one pipeline with its own flags and no `VkPipelineCache`.
    pub fn create_plain(
        &self,
        info: CreateInfo,
        allocator: Allocator,
    ) -> Result<vk::Pipeline, DriverError> {
        self.create_edited(
            &EditedCreateInfo::new(info, 0, 0)?,
            vk::PipelineCache::null(),
            allocator,
        )
    }

    /// Calls the `vkCreate*Pipelines` that fits the kind of the create-info.
    pub fn create_edited(
        &self,
        edited: &EditedCreateInfo,
        cache: vk::PipelineCache,
        allocator: Allocator,
    ) -> Result<vk::Pipeline, DriverError> {
        let (device, info) = (self.device, edited.info());
        let mut pipeline = vk::Pipeline::null();
        let out = &raw mut pipeline;
        // SAFETY: each public function that leads here has its caller vouch for the create-info.
        let (name, result) = unsafe {
            match info.kind() {
                Kind::Graphics => (
                    "vkCreateGraphicsPipelines",
                    (self.core.create_graphics)(device, cache, 1, info.as_ptr(), allocator, out),
                ),
                Kind::Compute => (
                    "vkCreateComputePipelines",
                    (self.core.create_compute)(device, cache, 1, info.as_ptr(), allocator, out),
                ),
                _ => {
                    let (create, now) = (self.ray_tracing.clone()?.create, Default::default());
                    let result = create(device, now, cache, 1, info.as_ptr(), allocator, out);
                    ("vkCreateRayTracingPipelinesKHR", result)
                }
            }
        };
        check(name, result).map(|()| pipeline)
    }

    /// Pairs a pipeline with its result. If `compiled` is an error, the pipeline is destroyed.
    pub fn pair_with_result(
        &self,
        pipeline: vk::Pipeline,
        compiled: Result<Compiled, DriverError>,
    ) -> Result<(vk::Pipeline, Compiled), DriverError> {
        compiled.map(|compiled| (pipeline, compiled)).inspect_err(|_| self.destroy(pipeline))
    }

    pub fn destroy(&self, pipeline: vk::Pipeline) {
        // SAFETY: the pipeline was created here with no allocator, and was never handed out.
        unsafe { (self.core.destroy_pipeline)(self.device, pipeline, ptr::null()) }
    }
}

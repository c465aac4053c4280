//! The `pipeline-cache` back end: the data of a `VkPipelineCache` that holds one pipeline.

use std::ptr;

use ash::vk::{self, PipelineCreationFeedbackFlags as Reported};
use vkwarm_cache_format::{Binary, Compiled};
use vkwarm_recipe::vk::{
    PipelineCreationFeedback, PipelineCreationFeedbackCreateInfo as FeedbackRequest,
    pipeline_create::FAIL_ON_PIPELINE_COMPILE_REQUIRED,
};

use super::{Allocator, CreateInfo, Edited, Loaded, LoadedFrom, Pipelines};
use crate::{DriverError, error::check};

/// A compute shader whose `main` does nothing.
#[rustfmt::skip]
const EMPTY_SHADER: [u32; 35] = [
    0x0723_0203, 0x0001_0000, 0, 5, 0,                // SPIR-V 1.0, with ids below 5
    2 << 16 | 17, 1,                                  // OpCapability Shader
    3 << 16 | 14, 0, 1,                               // OpMemoryModel Logical GLSL450
    5 << 16 | 15, 5, 3, u32::from_le_bytes(*b"main"), 0, // OpEntryPoint GLCompute %3 "main"
    6 << 16 | 16, 3, 17, 1, 1, 1,                     // OpExecutionMode %3 LocalSize 1 1 1
    2 << 16 | 19, 1,                                  // %1 = OpTypeVoid
    3 << 16 | 33, 2, 1,                               // %2 = OpTypeFunction %1
    5 << 16 | 54, 1, 3, 0, 2,                         // %3 = OpFunction %1 None %2
    2 << 16 | 248, 4,                                 // %4 = OpLabel
    1 << 16 | 253,                                    // OpReturn
    1 << 16 | 56,                                     // OpFunctionEnd
];

pub(super) fn store(
    pipelines: &Pipelines,
    info: CreateInfo,
) -> Result<(vk::Pipeline, Compiled), DriverError> {
    let cache = Cache::new(pipelines, &[])?;
    let header_size = cache.read(&mut [])?;
    let pipeline = pipelines.call(&Edited::new(info, 0, 0)?, cache.handle, ptr::null())?;
    let compiled = cache.data().map(|data| {
        let blob = (data.len() > header_size).then(|| Binary { key: Vec::new(), data });
        Compiled { binaries: blob.into_iter().collect() }
    });
    pipelines.finish(pipeline, compiled)
}

/// Data that does not fit is ignored without an error, so the driver is forbidden to compile and
/// asked whether it used the cache, as far as the device allows either.
pub(super) fn load(
    pipelines: &Pipelines,
    info: CreateInfo,
    data: &[u8],
    allocator: Allocator,
) -> Result<Loaded, DriverError> {
    let forbid = if pipelines.can_forbid_compiling { FAIL_ON_PIPELINE_COMPILE_REQUIRED } else { 0 };
    let mut edited = Edited::new(info, forbid, 0)?;
    let mut own_feedback = PipelineCreationFeedback::default();
    let mut feedback = &raw mut own_feedback;
    if let Some(theirs) = info.chained::<FeedbackRequest>() {
        feedback = theirs.p_pipeline_creation_feedback;
    } else if pipelines.has_feedback {
        edited.chain(FeedbackRequest {
            p_pipeline_creation_feedback: feedback,
            ..Default::default()
        });
    }
    let cache = Cache::new(pipelines, data)?;
    let pipeline = pipelines.call(&edited, cache.handle, allocator)?;
    // SAFETY: it is our own feedback, or that of a valid create-info.
    let reported = Reported::from_raw(unsafe { (*feedback).flags });
    let used = match reported.contains(Reported::VALID) {
        true => reported.contains(Reported::APPLICATION_PIPELINE_CACHE_HIT),
        false => pipelines.can_forbid_compiling,
    };
    Ok(Loaded { pipeline, from: if used { LoadedFrom::Stored } else { LoadedFrom::Compiler } })
}

/// Whether a cache is as empty after a compile as it was before.
pub(super) fn is_stub(pipelines: &Pipelines) -> Result<bool, DriverError> {
    let Pipelines { device, core, .. } = *pipelines;
    let (mut module, mut layout) = Default::default();
    let code = vk::ShaderModuleCreateInfo::default().code(&EMPTY_SHADER);
    // SAFETY: every create-info is valid and outlives its use. Destroying null does nothing.
    unsafe {
        let stored = (|| {
            let made = (core.create_module)(device, &code, ptr::null(), &mut module);
            check("vkCreateShaderModule", made)?;
            let made = (core.create_layout)(device, &Default::default(), ptr::null(), &mut layout);
            check("vkCreatePipelineLayout", made)?;
            let stage = vk::PipelineShaderStageCreateInfo::default().name(c"main");
            let stage = stage.stage(vk::ShaderStageFlags::COMPUTE).module(module);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            store(pipelines, CreateInfo::of_compute(&info))
        })();
        let stored = stored.inspect(|(pipeline, _)| pipelines.destroy(*pipeline));
        (core.destroy_layout)(device, layout, ptr::null());
        (core.destroy_module)(device, module, ptr::null());
        Ok(stored?.1.binaries.is_empty())
    }
}

/// A live `VkPipelineCache`.
struct Cache<'a> {
    pipelines: &'a Pipelines,
    handle: vk::PipelineCache,
}

impl<'a> Cache<'a> {
    fn new(pipelines: &'a Pipelines, data: &[u8]) -> Result<Self, DriverError> {
        let mut info = vk::PipelineCacheCreateInfo::default();
        if !data.is_empty() {
            info = info.initial_data(data);
        }
        let mut handle = vk::PipelineCache::null();
        // SAFETY: the data is empty, or vouched for by the caller of `load`.
        let result = unsafe {
            (pipelines.core.create_cache)(pipelines.device, &info, ptr::null(), &mut handle)
        };
        check("vkCreatePipelineCache", result).map(|()| Self { pipelines, handle })
    }

    fn data(&self) -> Result<Vec<u8>, DriverError> {
        let mut data = vec![0; self.read(&mut [])?];
        let size = self.read(&mut data)?;
        data.truncate(size);
        Ok(data)
    }

    /// Fills `buffer`, or with an empty one only measures. Gives the data's size.
    fn read(&self, buffer: &mut [u8]) -> Result<usize, DriverError> {
        let mut size = buffer.len();
        let data = if buffer.is_empty() { ptr::null_mut() } else { buffer.as_mut_ptr().cast() };
        let Pipelines { device, core, .. } = self.pipelines;
        // SAFETY: the cache is live, and `data` is null or has room for `size` bytes.
        let result = unsafe { (core.cache_data)(*device, self.handle, &mut size, data) };
        check("vkGetPipelineCacheData", result).map(|()| size)
    }
}

impl Drop for Cache<'_> {
    fn drop(&mut self) {
        let Pipelines { device, core, .. } = self.pipelines;
        // SAFETY: the cache is live, and no call is using it.
        unsafe { (core.destroy_cache)(*device, self.handle, ptr::null()) };
    }
}

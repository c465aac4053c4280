//! The `pipeline-cache` back end: the data of a `VkPipelineCache` that holds one pipeline.

use std::ptr;

use ash::vk::{self, PipelineCreationFeedbackFlags as Reported};
use vkwarm_cache_format::{Binary, Compiled};
use vkwarm_recipe::vk::{
    PipelineCreationFeedback, PipelineCreationFeedbackCreateInfo as FeedbackRequest,
    pipeline_create::FAIL_ON_PIPELINE_COMPILE_REQUIRED,
};

use super::{
    create_info::{CreateInfo, EditedCreateInfo},
    creator::{Allocator, Creator},
    loaded::{Loaded, LoadedFrom},
    probe::Probe,
};
use crate::error::{DriverError, check};

pub(super) fn store(
    creator: &Creator,
    info: CreateInfo,
) -> Result<(vk::Pipeline, Compiled), DriverError> {
    let cache = Cache::new(creator, &[])?;
    let header_size = cache.read(&mut [])?;
    let pipeline =
        creator.create_edited(&EditedCreateInfo::new(info, 0, 0)?, cache.handle, ptr::null())?;
    let compiled = cache.data().map(|data| {
        let blob = (data.len() > header_size).then(|| Binary { key: Vec::new(), data });
        Compiled { binaries: blob.into_iter().collect() }
    });
    creator.pair_with_result(pipeline, compiled)
}

/// Creates a pipeline from `VkPipelineCache` data. A driver ignores unsuitable data without an
/// error, so it is forbidden to compile and asked whether it used the cache, as far as the device
/// allows either.
pub(super) fn load(
    creator: &Creator,
    info: CreateInfo,
    data: &[u8],
    allocator: Allocator,
) -> Result<Loaded, DriverError> {
    let forbid = if creator.can_forbid_compiling { FAIL_ON_PIPELINE_COMPILE_REQUIRED } else { 0 };
    let mut edited = EditedCreateInfo::new(info, forbid, 0)?;
    let mut own_feedback = PipelineCreationFeedback::default();
    let mut feedback = &raw mut own_feedback;
    if let Some(theirs) = info.chained::<FeedbackRequest>() {
        feedback = theirs.p_pipeline_creation_feedback;
    } else if creator.has_feedback {
        edited.chain(FeedbackRequest {
            p_pipeline_creation_feedback: feedback,
            ..Default::default()
        });
    }
    let cache = Cache::new(creator, data)?;
    let pipeline = creator.create_edited(&edited, cache.handle, allocator)?;
    // SAFETY: it is our own feedback, or that of a valid create-info.
    let reported = Reported::from_raw(unsafe { (*feedback).flags });
    let used = match reported.contains(Reported::VALID) {
        true => reported.contains(Reported::APPLICATION_PIPELINE_CACHE_HIT),
        false => creator.can_forbid_compiling,
    };
    Ok(Loaded { pipeline, from: if used { LoadedFrom::Stored } else { LoadedFrom::Compiler } })
}

/// Whether the driver's `VkPipelineCache` keeps nothing: it is as empty after a compile as before.
pub(super) fn is_stub(creator: &Creator) -> Result<bool, DriverError> {
    let (pipeline, compiled) = Probe::new(creator)?.compute(|info| store(creator, info))?;
    creator.destroy(pipeline);
    Ok(compiled.binaries.is_empty())
}

/// A live `VkPipelineCache`.
struct Cache<'a> {
    creator: &'a Creator,
    handle: vk::PipelineCache,
}

impl<'a> Cache<'a> {
    fn new(creator: &'a Creator, data: &[u8]) -> Result<Self, DriverError> {
        let mut info = vk::PipelineCacheCreateInfo::default();
        if !data.is_empty() {
            info = info.initial_data(data);
        }
        let mut handle = vk::PipelineCache::null();
        // SAFETY: the data is empty, or vouched for by the caller of `load`.
        let result =
            unsafe { (creator.core.create_cache)(creator.device, &info, ptr::null(), &mut handle) };
        check("vkCreatePipelineCache", result).map(|()| Self { creator, handle })
    }

    fn data(&self) -> Result<Vec<u8>, DriverError> {
        let mut data = vec![0; self.read(&mut [])?];
        let size = self.read(&mut data)?;
        data.truncate(size);
        Ok(data)
    }

    /// Copies the cache's data into `buffer`, and returns the data's size. With an empty buffer it
    /// only returns the size.
    fn read(&self, buffer: &mut [u8]) -> Result<usize, DriverError> {
        let mut size = buffer.len();
        let data = if buffer.is_empty() { ptr::null_mut() } else { buffer.as_mut_ptr().cast() };
        let Creator { device, core, .. } = self.creator;
        // SAFETY: the cache is live, and `data` is null or has room for `size` bytes.
        let result = unsafe { (core.cache_data)(*device, self.handle, &mut size, data) };
        check("vkGetPipelineCacheData", result).map(|()| size)
    }
}

impl Drop for Cache<'_> {
    fn drop(&mut self) {
        let Creator { device, core, .. } = self.creator;
        // SAFETY: the cache is live, and no call is using it.
        unsafe { (core.destroy_cache)(*device, self.handle, ptr::null()) };
    }
}

//! Pipelines that are never compiled, for filling a cache faster than any compiler could.
//!
//! Each gets one made-up binary, of about the size of RADV's and about as compressible. Nothing of
//! it can be run. Each function has the contract of the one that it stands for.

use std::{
    ffi::c_void,
    slice,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use ash::vk::{Device, Result as VkResult};
use vkwarm_recipe::vk;

/// The least and the most words in a binary.
const WORDS: std::ops::Range<usize> = 256..1536;
/// Machine code repeats itself: this many runs of instructions make up most of it.
const PHRASES: u64 = 512;
const PHRASE_WORDS: usize = 6;

/// The function that stands in for `name`, which has no `KHR`.
pub fn hook(name: &[u8]) -> Option<*const ()> {
    Some(match name {
        b"vkCreateGraphicsPipelines" | b"vkCreateComputePipelines" => create_pipelines as _,
        b"vkCreatePipelineBinaries" => create_binaries as _,
        b"vkGetPipelineKey" => pipeline_key as _,
        b"vkGetPipelineBinaryData" => binary_data as _,
        b"vkReleaseCapturedPipelineData" => release as _,
        b"vkDestroyPipeline" | b"vkDestroyPipelineBinary" => destroy as _,
        _ => return None,
    })
}

/// No two are the same, even in different processes.
fn new_handle() -> u64 {
    static MADE: AtomicU64 = AtomicU64::new(1);
    u64::from(std::process::id()) << 32 | MADE.fetch_add(1, Relaxed)
}

unsafe extern "system" fn create_pipelines(
    _: Device,
    _cache: u64,
    count: u32,
    _infos: *const c_void,
    _allocator: *const c_void,
    out: *mut u64,
) -> VkResult {
    // SAFETY: `out` has room for each pipeline.
    (0..count as usize).for_each(|index| unsafe { out.add(index).write(new_handle()) });
    VkResult::SUCCESS
}

extern "system" fn create_binaries(
    _: Device,
    _source: *const c_void,
    _allocator: *const c_void,
    out: &mut vk::PipelineBinaryHandlesInfoKHR,
) -> VkResult {
    out.pipeline_binary_count = 1;
    if !out.p_pipeline_binaries.is_null() {
        // SAFETY: the caller has made room for the one binary that it was told of.
        unsafe { out.p_pipeline_binaries.write(new_handle()) };
    }
    VkResult::SUCCESS
}

unsafe extern "system" fn binary_data(
    _: Device,
    info: &vk::PipelineBinaryDataInfoKHR,
    key: &mut vk::PipelineBinaryKeyKHR,
    size: &mut usize,
    data: *mut u8,
) -> VkResult {
    let mut random = fastrand::Rng::with_seed(info.pipeline_binary);
    *size = 4 * random.usize(WORDS);
    key.key_size = key.key.len() as u32;
    random.fill(&mut key.key);
    if !data.is_null() {
        // SAFETY: the caller has made room for the size that it was told.
        let data = unsafe { slice::from_raw_parts_mut(data, *size) };
        for phrase in data.chunks_mut(4 * PHRASE_WORDS) {
            fastrand::Rng::with_seed(random.u64(..PHRASES)).fill(phrase);
            phrase[0] = random.u8(..);
        }
    }
    VkResult::SUCCESS
}

/// The real driver would follow the made-up handles of a link's libraries.
extern "system" fn pipeline_key(
    _: Device,
    _info: *const c_void,
    key: &mut vk::PipelineBinaryKeyKHR,
) -> VkResult {
    (key.key_size, key.key) = (key.key.len() as u32, [1; 32]);
    VkResult::SUCCESS
}

extern "system" fn release(_: Device, _info: *const c_void, _allocator: *const c_void) -> VkResult {
    VkResult::SUCCESS
}

extern "system" fn destroy(_: Device, _handle: u64, _allocator: *const c_void) {}

//! The private functions that the layer gives through `vkGetDeviceProcAddr`.
//!
//! Each takes the `VkDevice` first, returns a `VkResult`, and may be called from any thread.
//! A function never changes: a new signature gets a new name.

use std::ffi::{CStr, c_char, c_void};

/// The name of the [`Configure`] function.
pub const CONFIGURE: &CStr = c"vkwarmConfigureDevice";
/// The name of the [`HandOver`] function for `VkGraphicsPipelineCreateInfo`.
pub const HAND_OVER_GRAPHICS: &CStr = c"vkwarmHandOverGraphicsPipelines";
/// The name of the [`HandOver`] function for `VkComputePipelineCreateInfo`.
pub const HAND_OVER_COMPUTE: &CStr = c"vkwarmHandOverComputePipelines";
/// The name of the [`HandOver`] function for `VkRayTracingPipelineCreateInfoKHR`.
pub const HAND_OVER_RAY_TRACING: &CStr = c"vkwarmHandOverRayTracingPipelines";
/// The name of the [`Flush`] function.
pub const FLUSH: &CStr = c"vkwarmFlushDevice";

/// `VkResult vkwarmConfigureDevice(VkDevice, const char *cache, const char *launch, const char *tag)`
///
/// Gives the device another [cache](super::Settings::cache),
/// [launch folder](super::Settings::launch) and [tag](super::Settings::tag). Each may be null,
/// for none. On return, what was recorded before is in a part file of the old cache, the old
/// report is finished, and the new one exists. Live shader modules, layouts and render passes
/// follow into the new cache when a pipeline uses them.
pub type Configure = unsafe extern "system" fn(
    device: *mut c_void,
    cache: *const c_char,
    launch: *const c_char,
    tag: *const c_char,
) -> i32;

/// `VkResult vkwarmHandOver…Pipelines(VkDevice, uint32_t count, const Vk…CreateInfo *infos, uint8_t (*identities)[16])`
///
/// Records `count` pipelines without compiling them. Where the layer's queue is full it waits,
/// and drops nothing. `identities` may be null; it gets each pipeline's identity, or zeros for
/// one that cannot be recorded, in which case the result is `VK_INCOMPLETE`. The result is
/// `VK_ERROR_INITIALIZATION_FAILED` on a device that does not record.
pub type HandOver = unsafe extern "system" fn(
    device: *mut c_void,
    count: u32,
    infos: *const c_void,
    identities: *mut [u8; 16],
) -> i32;

/// `VkResult vkwarmFlushDevice(VkDevice)`
///
/// Returns once all that was recorded is in a part file and the report is current. From then
/// on the device also sees every result that the cache had. The result is `VK_ERROR_UNKNOWN`
/// if something could not be written.
pub type Flush = unsafe extern "system" fn(device: *mut c_void) -> i32;

//! A layer that lets a program bind pipelines on RADV's null device.
//!
//! That device crashes when a command buffer begins or is freed. This layer, the lowest of all,
//! takes those calls and binds, and does nothing; pipelines are still the real driver's. It
//! takes presents too, so that what another layer adds to one can be timed.
//!
//! On request it also stands for a layer that [drops the structs](CHAINS) that it does not know.

use std::{
    ffi::{CStr, c_void},
    io,
    path::Path,
};

use ash::vk;

use crate::{
    chain::{Layer, Next, export},
    manifest,
};

/// The name by which a program enables the layer. It must come last.
pub const NAME: &str = "VK_LAYER_VKWARM_bind_sink";

/// A variable that has the layer hook `vkCreateComputePipelines`. At `drop`, the hook leaves out the
/// create-infos' chains.
pub const CHAINS: &str = "BIND_SINK_CHAINS";

/// Puts the layer's manifest in `folder`, which `VK_ADD_LAYER_PATH` must then name.
pub fn install(folder: &Path) -> io::Result<()> {
    manifest::install(folder, "bind_sink", NAME, "takes binds that a null device cannot")
}

struct BindSink;
export!(BindSink, bind_sink_for_instance, bind_sink_for_device);

impl Layer for BindSink {
    fn next() -> &'static Next {
        static NEXT: Next = Next::new();
        &NEXT
    }

    fn hook(name: &CStr) -> Option<*const ()> {
        Some(match name.to_bytes() {
            b"vkBeginCommandBuffer" => begin as _,
            b"vkCmdBindPipeline" => bind as _,
            b"vkQueuePresentKHR" => present as _,
            b"vkFreeCommandBuffers" => free as _,
            b"vkCreateComputePipelines" if std::env::var_os(CHAINS).is_some() => {
                create_compute as _
            }
            _ => return None,
        })
    }
}

unsafe extern "system" fn create_compute(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the program's arguments go to the function that they were meant for.
    unsafe {
        let mut infos = std::slice::from_raw_parts(infos, count as usize).to_vec();
        if std::env::var(CHAINS).is_ok_and(|it| it == "drop") {
            infos.iter_mut().for_each(|info| info.p_next = std::ptr::null());
        }
        let next: vk::PFN_vkCreateComputePipelines =
            BindSink::next().function(device, c"vkCreateComputePipelines");
        next(device, cache, count, infos.as_ptr(), allocator, out)
    }
}

extern "system" fn begin(_: vk::CommandBuffer, _: *const c_void) -> vk::Result {
    vk::Result::SUCCESS
}

extern "system" fn present(_: vk::Queue, _: *const c_void) -> vk::Result {
    vk::Result::SUCCESS
}

extern "system" fn bind(_: vk::CommandBuffer, _: vk::PipelineBindPoint, _: vk::Pipeline) {}

/// The buffers go with their pool.
extern "system" fn free(_: vk::Device, _: vk::CommandPool, _: u32, _: *const c_void) {}

//! The Vulkan functions in which faults happen.
//!
//! Each has the contract of the function that it stands for, and is only handed out after the
//! real one has been remembered.

use std::{
    collections::BTreeMap,
    ffi::{CStr, c_char, c_void},
    mem::transmute_copy,
    slice,
    sync::{OnceLock, RwLock, atomic::Ordering},
};

use ash::vk::{self, AllocationCallbacks as Allocator};

use vkwarm_recipe::vk::PipelineBinaryKeyKHR as BinaryKey;

use super::stand_in;
use crate::{
    Point,
    effects::{DICTIONARY, STAMP_CHANGED, STANDS_IN, WRONG_CONSTANT},
    triggers::{Stage, reach},
};

type Function = unsafe extern "system" fn();

static REAL: RwLock<BTreeMap<Vec<u8>, Function>> = RwLock::new(BTreeMap::new());

/// The function to hand out for `name`, whose real implementation is `real`.
pub fn wrap(name: &CStr, real: vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
    let name = name.to_bytes();
    let name = name.strip_suffix(b"KHR").unwrap_or(name);
    let stand_in = stand_in::hook(name).filter(|_| STANDS_IN.load(Ordering::Relaxed));
    let hook = match name {
        _ if let Some(hook) = stand_in => hook,
        b"vkCreateInstance" => create_instance as *const (),
        b"vkGetPhysicalDeviceProperties" => properties as _,
        b"vkGetPhysicalDeviceProperties2" => properties2 as _,
        b"vkCreateDevice" => create_device as _,
        b"vkDestroyDevice" => destroy_device as _,
        b"vkGetDeviceProcAddr" => device_function as _,
        b"vkCreateGraphicsPipelines" => create_graphics as _,
        b"vkCreateComputePipelines" => create_compute as _,
        b"vkCreateRayTracingPipelines" => create_ray_tracing as _,
        b"vkGetPipelineBinaryData" => binary_data as _,
        b"vkCmdDispatch" => dispatch as _,
        b"vkCmdFillBuffer" => fill as _,
        b"vkWaitForFences" => wait as _,
        _ => return real,
    };
    REAL.write().unwrap().insert(name.into(), real?);
    // SAFETY: a function pointer, which the loader casts back to the type that its name has.
    Some(unsafe { transmute_copy(&hook) })
}

/// The real function `name`, without any `KHR`. `F` must be its type.
unsafe fn real<F>(name: &str) -> F {
    // SAFETY: the caller's promise.
    unsafe { transmute_copy(&REAL.read().unwrap()[name.as_bytes()]) }
}

unsafe extern "system" fn device_function(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: see the module's comment.
    unsafe {
        let found = real::<vk::PFN_vkGetDeviceProcAddr>("vkGetDeviceProcAddr")(device, name);
        wrap(CStr::from_ptr(name), found)
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: *const Allocator,
    instance: *mut vk::Instance,
) -> vk::Result {
    static FIRST: OnceLock<Result<(), vk::Result>> = OnceLock::new();
    // SAFETY: see the module's comment.
    FIRST.get_or_init(|| reach(Point::Process, &[])).err().unwrap_or_else(|| unsafe {
        real::<vk::PFN_vkCreateInstance>("vkCreateInstance")(info, allocator, instance)
    })
}

unsafe extern "system" fn properties(
    gpu: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties,
) {
    // SAFETY: see the module's comment.
    unsafe {
        real::<vk::PFN_vkGetPhysicalDeviceProperties>("vkGetPhysicalDeviceProperties")(gpu, out);
        (*out).driver_version += u32::from(STAMP_CHANGED.load(Ordering::Relaxed));
    }
}

unsafe extern "system" fn properties2(
    gpu: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties2,
) {
    // SAFETY: see the module's comment.
    unsafe {
        real::<vk::PFN_vkGetPhysicalDeviceProperties2>("vkGetPhysicalDeviceProperties2")(gpu, out);
        (*out).properties.driver_version += u32::from(STAMP_CHANGED.load(Ordering::Relaxed));
    }
}

unsafe extern "system" fn create_device(
    gpu: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const Allocator,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: see the module's comment.
    reach(Point::CreateDevice, &[]).err().unwrap_or_else(|| unsafe {
        real::<vk::PFN_vkCreateDevice>("vkCreateDevice")(gpu, info, allocator, device)
    })
}

unsafe extern "system" fn destroy_device(device: vk::Device, allocator: *const Allocator) {
    let _cannot_be_returned = reach(Point::DestroyDevice, &[]);
    // SAFETY: see the module's comment.
    unsafe { real::<vk::PFN_vkDestroyDevice>("vkDestroyDevice")(device, allocator) }
}

unsafe extern "system" fn create_graphics(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    allocator: *const Allocator,
    out: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: see the module's comment.
    unsafe {
        let stages = array(infos, count).iter().map(|info| array(info.p_stages, info.stage_count));
        let create = real::<vk::PFN_vkCreateGraphicsPipelines>("vkCreateGraphicsPipelines");
        failure(stages, out).unwrap_or_else(|| create(device, cache, count, infos, allocator, out))
    }
}

unsafe extern "system" fn create_compute(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: *const Allocator,
    out: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: see the module's comment.
    unsafe {
        let stages = array(infos, count).iter().map(|info| slice::from_ref(&info.stage));
        let create = real::<vk::PFN_vkCreateComputePipelines>("vkCreateComputePipelines");
        failure(stages, out).unwrap_or_else(|| match (WRONG_CONSTANT.take(), array(infos, count)) {
            (Some(constant), &[mut info]) => {
                let (data, entry) = (constant.to_ne_bytes(), vk::SpecializationMapEntry::default());
                let entries = [entry.size(data.len())];
                let wrong = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
                info.stage.p_specialization_info = (&raw const wrong).cast();
                create(device, cache, 1, &info, allocator, out)
            }
            _ => create(device, cache, count, infos, allocator, out),
        })
    }
}

unsafe extern "system" fn create_ray_tracing(
    device: vk::Device,
    deferred: vk::DeferredOperationKHR,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoKHR,
    allocator: *const Allocator,
    out: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: see the module's comment.
    unsafe {
        let stages = array(infos, count).iter().map(|info| array(info.p_stages, info.stage_count));
        let create = real::<vk::PFN_vkCreateRayTracingPipelinesKHR>("vkCreateRayTracingPipelines");
        failure(stages, out)
            .unwrap_or_else(|| create(device, deferred, cache, count, infos, allocator, out))
    }
}

unsafe extern "system" fn dispatch(commands: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    if reach(Point::Dispatch, &[]).is_ok() {
        // SAFETY: see the module's comment.
        unsafe { real::<vk::PFN_vkCmdDispatch>("vkCmdDispatch")(commands, x, y, z) }
    }
}

unsafe extern "system" fn fill(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
    size: u64,
    word: u32,
) {
    if reach(Point::Fill, &[]).is_ok() {
        // SAFETY: see the module's comment.
        unsafe {
            real::<vk::PFN_vkCmdFillBuffer>("vkCmdFillBuffer")(commands, buffer, offset, size, word)
        }
    }
}

unsafe extern "system" fn wait(
    device: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    nanos: u64,
) -> vk::Result {
    // SAFETY: see the module's comment.
    reach(Point::Wait, &[]).err().unwrap_or_else(|| unsafe {
        real::<vk::PFN_vkWaitForFences>("vkWaitForFences")(device, count, fences, all, nanos)
    })
}

/// Runs the faults of each pipeline of a call, and gives the error that fails the whole call.
unsafe fn failure<'a>(
    mut pipelines: impl ExactSizeIterator<Item = &'a [vk::PipelineShaderStageCreateInfo<'a>]>,
    out: *mut vk::Pipeline,
) -> Option<vk::Result> {
    // SAFETY: `out` has room for each pipeline, and the stages are valid.
    unsafe {
        out.write_bytes(0, pipelines.len());
        pipelines.find_map(|stages| {
            reach(Point::Pipeline, &stages.iter().map(|stage| describe(stage)).collect::<Vec<_>>())
                .err()
        })
    }
}

unsafe fn describe(stage: &vk::PipelineShaderStageCreateInfo) -> Stage {
    // SAFETY: the stage is valid.
    unsafe {
        let constants = stage.p_specialization_info.as_ref().filter(|info| info.data_size >= 4);
        Stage {
            constant: constants.map(|info| info.p_data.cast::<u32>().read_unaligned()),
            entry_point: CStr::from_ptr(stage.p_name).to_string_lossy().into(),
        }
    }
}

unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: a pointer with a count above zero is valid for that many elements.
    if count == 0 { &[] } else { unsafe { slice::from_raw_parts(first, count as usize) } }
}

unsafe extern "system" fn binary_data(
    device: vk::Device,
    info: *const c_void,
    key: *mut BinaryKey,
    size: *mut usize,
    data: *mut c_void,
) -> vk::Result {
    type GetData = unsafe extern "system" fn(
        vk::Device,
        *const c_void,
        *mut BinaryKey,
        *mut usize,
        *mut c_void,
    ) -> vk::Result;
    // SAFETY: see the module's comment.
    let (result, key) = unsafe {
        (real::<GetData>("vkGetPipelineBinaryData")(device, info, key, size, data), &mut *key)
    };
    if DICTIONARY.load(Ordering::Relaxed) {
        key.key[4..12].copy_from_slice(b"_NVDICT_");
    }
    result
}

//! The `binary` back end: VK_KHR_pipeline_binary.

use std::{
    ptr,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use ash::vk::{Device, Handle, Pipeline, PipelineCache, Result as VkResult};
use vkwarm_cache_format::{Binary, Compiled};
use vkwarm_recipe::{
    Kind,
    vk::{self, PipelineBinaryCreateInfoKHR as Source, pipeline_create as flags},
};

use super::{
    create_info::{CreateInfo, EditedCreateInfo},
    creator::{Allocator, Creator},
    functions,
    key::{self, PipelineKey},
};
use crate::{
    error::{DriverError, check},
    quirks,
};

/// After this many misses in a row, the driver's internal cache is no longer tried. Each miss costs
/// a second compile of the pipeline.
const MAX_INTERNAL_CACHE_MISSES: u32 = 8;

pub(super) struct BinaryBackend {
    functions: functions::Binaries,
    /// How many more misses in a row the internal cache is allowed. At 0 it is not used.
    misses_left: AtomicU32,
}

impl BinaryBackend {
    pub fn new(functions: functions::Binaries) -> Self {
        Self { functions, misses_left: AtomicU32::new(0) }
    }

    pub fn use_internal_cache(&mut self) {
        self.misses_left = AtomicU32::new(MAX_INTERNAL_CACHE_MISSES);
    }

    /// The driver's pipeline key for `info`, or its global key if `info` is `None`.
    pub fn key(
        &self,
        device: Device,
        info: Option<CreateInfo>,
    ) -> Result<PipelineKey, DriverError> {
        let wrapped = info.map(wrap_create_info);
        let wrapped = wrapped.as_ref().map_or(ptr::null(), ptr::from_ref);
        let mut key = vk::PipelineBinaryKeyKHR::default();
        // SAFETY: the function is this device's, and both structs outlive the call.
        let result = unsafe { key::read(device, wrapped, &raw mut key, self.functions.key) };
        check("vkGetPipelineKeyKHR", result)?;
        PipelineKey::new(&key)
    }

    pub fn store(
        &self,
        creator: &Creator,
        info: CreateInfo,
    ) -> Result<(Pipeline, Compiled), DriverError> {
        if self.misses_left.load(Relaxed) > 0 && is_whole_in_internal_cache(info) {
            let pipeline = creator.create_plain(info, ptr::null())?;
            // The driver may forget the binaries once the pipeline is gone.
            match self.read_from_internal_cache(creator.device, info) {
                Ok(compiled) if !compiled.binaries.is_empty() => {
                    self.misses_left.store(MAX_INTERNAL_CACHE_MISSES, Relaxed);
                    return Ok((pipeline, compiled));
                }
                _ => creator.destroy(pipeline),
            }
            let _ = self.misses_left.try_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        }
        self.capture(creator, info)
    }

    fn read_from_internal_cache(
        &self,
        device: Device,
        info: CreateInfo,
    ) -> Result<Compiled, DriverError> {
        self.read(
            device,
            &Source { p_pipeline_create_info: &wrap_create_info(info), ..Default::default() },
        )
    }

    /// Compiles a pipeline with `CAPTURE_DATA`, and reads its binaries.
    fn capture(
        &self,
        creator: &Creator,
        info: CreateInfo,
    ) -> Result<(Pipeline, Compiled), DriverError> {
        let capturing = EditedCreateInfo::new(info, flags::CAPTURE_DATA_KHR, 0)?;
        let made = creator.create_edited(&capturing, PipelineCache::null(), ptr::null())?;
        let (device, pipeline) = (creator.device, made.as_raw());
        let compiled = self.read(device, &Source { pipeline, ..Default::default() });
        let captured = vk::ReleaseCapturedPipelineDataInfoKHR { pipeline, ..Default::default() };
        // SAFETY: the pipeline has captured data, released only here. Failure just keeps memory.
        let _ = unsafe { (self.functions.release)(device, &captured, ptr::null()) };
        creator.pair_with_result(made, compiled)
    }

    fn read(&self, device: Device, source: &Source) -> Result<Compiled, DriverError> {
        let mut counted = vk::PipelineBinaryHandlesInfoKHR::default();
        // SAFETY: the source is valid, and with no array the call only counts.
        let result = unsafe { (self.functions.create)(device, source, ptr::null(), &mut counted) };
        check("vkCreatePipelineBinariesKHR", result)?;
        if counted.pipeline_binary_count == 0 {
            return Ok(Compiled::default());
        }
        let handles = Handles::new(self, device, source, counted.pipeline_binary_count)?;
        let binaries = handles.all.iter().map(|handle| self.binary(device, *handle));
        Ok(Compiled { binaries: binaries.collect::<Result<_, _>>()? })
    }

    fn binary(&self, device: Device, pipeline_binary: u64) -> Result<Binary, DriverError> {
        let info = vk::PipelineBinaryDataInfoKHR { pipeline_binary, ..Default::default() };
        let mut key = vk::PipelineBinaryKeyKHR::default();
        let mut get = |size: &mut usize, data: *mut u8| {
            // SAFETY: the handle is live, and `data` is null or has room for `size` bytes.
            let result =
                unsafe { (self.functions.data)(device, &info, &mut key, size, data.cast()) };
            check("vkGetPipelineBinaryDataKHR", result)
        };
        let mut size = 0;
        get(&mut size, ptr::null_mut())?;
        let mut data = vec![0; size];
        get(&mut size, data.as_mut_ptr())?;
        data.truncate(size);
        let key = PipelineKey::new(&key)?.as_bytes().to_vec();
        if quirks::is_dictionary_key(&key) {
            return Err(DriverError::Dictionary);
        }
        Ok(Binary { key, data })
    }

    pub fn load(
        &self,
        creator: &Creator,
        info: CreateInfo,
        binaries: &[Binary],
        forbids_compiling: bool,
        allocator: Allocator,
    ) -> Result<Pipeline, DriverError> {
        const FORBID: u64 = flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
        let (set, clear) = if forbids_compiling { (FORBID, 0) } else { (0, FORBID) };
        let mut edited = EditedCreateInfo::new(info, set, clear)?;
        let (keys, data): (Vec<_>, Vec<_>) =
            binaries.iter().map(key_and_data).collect::<Result<_, _>>()?;
        let binary_count = binaries.len() as u32;
        let given = vk::PipelineBinaryKeysAndDataKHR {
            binary_count,
            p_pipeline_binary_keys: keys.as_ptr(),
            p_pipeline_binary_data: data.as_ptr(),
        };
        let source = Source { p_keys_and_data_info: &given, ..Default::default() };
        let handles = Handles::new(self, creator.device, &source, binary_count)?;
        edited.chain(vk::PipelineBinaryInfoKHR {
            binary_count,
            p_pipeline_binaries: handles.all.as_ptr(),
            ..Default::default()
        });
        creator.create_edited(&edited, PipelineCache::null(), allocator)
    }
}

/// Whether the driver's internal cache has all of this pipeline's binaries under its create-info.
/// That cache never holds a fast link, and spreads a ray-tracing pipeline over several entries.
fn is_whole_in_internal_cache(info: CreateInfo) -> bool {
    info.kind() != Kind::RayTracing && !info.is_fast_link()
}

fn wrap_create_info(info: CreateInfo) -> vk::PipelineCreateInfoKHR {
    vk::PipelineCreateInfoKHR { p_next: info.as_ptr(), ..Default::default() }
}

fn key_and_data(
    Binary { key, data }: &Binary,
) -> Result<(vk::PipelineBinaryKeyKHR, vk::PipelineBinaryDataKHR), DriverError> {
    let mut whole = vk::PipelineBinaryKeyKHR { key_size: key.len() as u32, ..Default::default() };
    let room = whole.key.get_mut(..key.len()).filter(|_| !data.is_empty());
    room.ok_or(DriverError::Malformed)?.copy_from_slice(key);
    let p_data = data.as_ptr().cast_mut().cast();
    Ok((whole, vk::PipelineBinaryDataKHR { data_size: data.len(), p_data }))
}

/// Live `VkPipelineBinaryKHR` handles, which are destroyed when this is dropped.
struct Handles {
    all: Vec<u64>,
    device: Device,
    destroy: vk::DestroyPipelineBinaryKHR,
}

impl Handles {
    fn new(
        backend: &BinaryBackend,
        device: Device,
        source: &Source,
        count: u32,
    ) -> Result<Self, DriverError> {
        let functions::Binaries { create, destroy, .. } = backend.functions;
        // The owner exists before the call, because a failed call may leave some handles to
        // destroy.
        let mut handles = Self { all: vec![0; count as usize], device, destroy };
        let mut out = vk::PipelineBinaryHandlesInfoKHR {
            pipeline_binary_count: count,
            p_pipeline_binaries: handles.all.as_mut_ptr(),
            ..Default::default()
        };
        // SAFETY: the source is valid, and the array has room for `count` handles.
        let result = match unsafe { create(device, source, ptr::null(), &mut out) } {
            VkResult::SUCCESS if out.pipeline_binary_count != count => VkResult::INCOMPLETE,
            result => result,
        };
        check("vkCreatePipelineBinariesKHR", result).map(|()| handles)
    }
}

impl Drop for Handles {
    fn drop(&mut self) {
        for handle in self.all.iter().filter(|handle| **handle != 0) {
            // SAFETY: the handle is live, and was made with no allocator.
            unsafe { (self.destroy)(self.device, *handle, ptr::null()) };
        }
    }
}

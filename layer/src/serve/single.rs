//! Creating one pipeline: from the driver's own cache where that is faster, else from a stored
//! result, else by compiling it.
#![allow(unsafe_code)]

use std::time::Duration;

use ash::{
    prelude::VkResult,
    vk::{self, Handle},
};
use bumpalo::Bump;
use vkwarm_cache_format::Compiled;
use vkwarm_driver::{DriverError, Loaded, LoadedFrom};
use vkwarm_recipe::{Hash, tree::Node, vk::pipeline_create as flag};

use super::{call::Call, feedback::Feedback, request::PipelineRequest, stored, unoptimised};
use crate::{capture::Capturer, panics::catch_panic, report::CreationStatus, serve_policy};

/// The first size of the arena that a create-info is rebuilt in. Most need no more.
const ARENA_BYTES: usize = 4 << 10;

/// The longest wait for a load ahead of the same pipeline. It is less than a compile on NVIDIA.
const MAX_RACE_WAIT: Duration = Duration::from_millis(40);

type Created = (vk::Pipeline, CreationStatus);

/// Creates the element at `index`.
///
/// # Safety
/// See [`Call`]. The handles of the earlier elements have been written.
pub unsafe fn create(
    capturer: &Capturer,
    batch: &Call,
    index: usize,
    request: &mut PipelineRequest,
) -> VkResult<Created> {
    let call = batch.only(index);
    let serve = |identity| {
        // SAFETY: the caller vouches for the call.
        catch_panic(|| unsafe { serve_despite_races(capturer, &call, request, identity) })
    };
    let status = match request.lookup.as_ref().ok().copied().and_then(serve) {
        Some(Ok(created)) => return Ok(created),
        Some(Err(status)) => status,
        None => request.unserved_status(),
    };
    // SAFETY: the caller vouches for the call.
    let create_unoptimised = || unsafe { unoptimised::create(capturer, &call, request) };
    if status == CreationStatus::Missed
        && let Some(Some(pipeline)) = catch_panic(create_unoptimised)
    {
        return Ok((pipeline, status));
    }
    // SAFETY: as above. A base's index is below that of its derivative.
    unsafe {
        let base =
            call.base_index().filter(|&at| request.flags & flag::DERIVATIVE != 0 && at < index);
        let result = match base.map(|at| batch.out.add(at).read()) {
            None => call.forward(),
            Some(base) if !base.is_null() => call.forward_derived_from(base),
            Some(_) => {
                return call
                    .create_with_flags(&capturer.device.pipelines, 0)
                    .map(|pipeline| (pipeline, status));
            }
        };
        result.result().map(|()| (call.out.read(), status))
    }
}

/// As [`serve`]. NVIDIA's driver answers a load with `VK_PIPELINE_COMPILE_REQUIRED` while another
/// thread creates the same pipeline, which may be the thread that loads ahead. So such a load is tried
/// once more, with that thread held off.
///
/// # Safety
/// See [`Call`].
unsafe fn serve_despite_races(
    capturer: &Capturer,
    call: &Call,
    request: &PipelineRequest,
    identity: Hash,
) -> Result<Created, CreationStatus> {
    // SAFETY: the caller vouches for the call.
    let serve = || unsafe { serve(capturer, call, request, identity) };
    match serve() {
        Err(CreationStatus::Passed(reason))
            if capturer.device.policy.asks_driver_first && *reason == *serve_policy::OLD_LAYER =>
        {
            let ahead = capturer.device.load_ahead.as_ref();
            let _held_off = ahead.and_then(|ahead| ahead.access.hold_off(MAX_RACE_WAIT));
            serve()
        }
        served => served,
    }
}

/// Returns the pipeline if it can be had without compiling, and else the status to count it under.
///
/// # Safety
/// See [`Call`].
unsafe fn serve(
    capturer: &Capturer,
    call: &Call,
    request: &PipelineRequest,
    identity: Hash,
) -> Result<Created, CreationStatus> {
    let decoded = capturer.device.load_ahead.as_ref().and_then(|ahead| ahead.take(identity));
    if capturer.device.policy.asks_driver_first
        // SAFETY: the caller vouches for the call.
        && let Ok(pipeline) = unsafe { call.create_without_compiling(&capturer.device.pipelines) }
    {
        return Ok((pipeline, CreationStatus::FoundByDriver));
    }
    stored::load(capturer, identity, 1, decoded, |compiled, recipe| {
        // SAFETY: the caller vouches for the call, and the result is this pipeline's.
        unsafe { load(capturer, call, request, compiled, recipe) }
    })
}

/// # Safety
/// See [`Call`]. `compiled` is this pipeline's result for this device's variant, and `recipe` is its
/// own if it is given.
unsafe fn load(
    capturer: &Capturer,
    call: &Call,
    request: &PipelineRequest,
    compiled: &Compiled,
    recipe: Option<Node>,
) -> Result<Created, CreationStatus> {
    let (pipelines, arena) = (&capturer.device.pipelines, Bump::with_capacity(ARENA_BYTES));
    // SAFETY: the caller vouches for both, and the cache has checked the result's bytes.
    let (feedback, loaded) = unsafe {
        let info = request.normalised(recipe, &arena).ok_or(CreationStatus::Missed)?;
        stored::require_fit(pipelines.fit(info, compiled))?;
        (Feedback::clear(call.infos.first), pipelines.load(info, compiled, call.allocator))
    };
    let is_binaries = compiled.code().iter().any(|piece| !piece.key.is_empty());
    // A driver whose caches are off ignores all `VkPipelineCache` data. Withdrawing the result would
    // only have it compiled again after every launch.
    // SAFETY: the program is in a call on the device.
    let unused = || match unsafe { pipelines.ignores_pipeline_caches() } {
        true => CreationStatus::Passed(serve_policy::CACHING_OFF.into()),
        false => CreationStatus::Rejected,
    };
    let Loaded { pipeline, from } = loaded.map_err(|error| match error {
        // A driver that gets binaries never needs to compile, so a lower layer must have dropped
        // them.
        DriverError::Call { result: vk::Result::PIPELINE_COMPILE_REQUIRED, .. } if is_binaries => {
            CreationStatus::Passed(serve_policy::OLD_LAYER.into())
        }
        DriverError::Call { result: vk::Result::PIPELINE_COMPILE_REQUIRED, .. } => unused(),
        _ => CreationStatus::Rejected,
    })?;
    feedback.into_iter().for_each(Feedback::complete);
    Ok((pipeline, if from == LoadedFrom::Stored { CreationStatus::Served } else { unused() }))
}

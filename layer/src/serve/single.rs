//! Creating one pipeline: from the driver's own cache where that is faster, else from a stored
//! result, else by compiling it.
#![allow(unsafe_code)]

use std::{cell::Cell, time::Duration};

use ash::{
    prelude::VkResult,
    vk::{self, Handle},
};
use bumpalo::Bump;
use vkwarm_cache_format::{Compiled, Outcome};
use vkwarm_driver::{DriverError, Fit, Loaded, LoadedFrom};
use vkwarm_recipe::{Hash, tree::Node, vk::pipeline_create as flag};

use super::{call::Call, feedback::Feedback, request::PipelineRequest, unoptimised};
use crate::{
    capture::Capturer, load_ahead::Decoded, panics::catch_panic, report::CreationStatus,
    serve_policy,
};

/// A thread reuses its buffers from one result to the next, unless they have grown beyond this.
const MAX_KEPT_BYTES: usize = 128 << 10;

/// The first size of the arena that a create-info is rebuilt in. Most need no more.
const ARENA_BYTES: usize = 4 << 10;

/// The longest wait for a load ahead of the same pipeline. It is less than a compile on NVIDIA.
const MAX_RACE_WAIT: Duration = Duration::from_millis(40);

thread_local! {
    static BUFFERS: Cell<Compiled> = const { Cell::new(Compiled { binaries: Vec::new() }) };
}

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
    // If a result that was decoded earlier fails, the cache may have a better one by now.
    if let Some(decoded) = decoded.filter(|it| is_current(capturer, it))
        // SAFETY: as above.
        && let Ok(created) = unsafe { load(capturer, call, request, &decoded.compiled, decoded.recipe) }
    {
        match created.1 {
            CreationStatus::Served => {
                capturer.device.queue.count(|counts| counts.loaded_ahead += 1)
            }
            CreationStatus::Rejected => capturer.device.queue.withdraw(identity),
            _ => {}
        }
        return Ok(created);
    }
    let mut compiled = BUFFERS.try_with(Cell::take).unwrap_or_default();
    // SAFETY: as above.
    let created = read(capturer, identity, &mut compiled)
        .and_then(|()| unsafe { load(capturer, call, request, &compiled, None) });
    if compiled.binaries.iter().map(|binary| binary.data.capacity()).sum::<usize>()
        <= MAX_KEPT_BYTES
    {
        let _ = BUFFERS.try_with(|kept| kept.set(compiled));
    }
    if matches!(created, Ok((_, CreationStatus::Rejected)) | Err(CreationStatus::Rejected))
        && is_listed(capturer, identity)
    {
        capturer.device.queue.withdraw(identity);
    }
    created
}

fn read(
    capturer: &Capturer,
    identity: Hash,
    compiled: &mut Compiled,
) -> Result<(), CreationStatus> {
    capturer.session.find_or_refresh(|| {
        let cache = capturer.session.snapshot().ok_or(CreationStatus::Missed)?;
        let found = cache.result(capturer.device.variant_id, identity, compiled);
        found.map_err(|_| CreationStatus::Rejected)?.then_some(()).ok_or(CreationStatus::Missed)
    })
}

/// Whether no outcome has changed since a result was decoded, so that it is not withdrawn or replaced.
fn is_current(capturer: &Capturer, decoded: &Decoded) -> bool {
    capturer.session.snapshot().is_some_and(|cache| cache.revision().outcomes == decoded.revision)
}

/// Whether the cache's index lists a result. If the index itself is damaged, the result may be
/// sound, and must not be withdrawn.
fn is_listed(capturer: &Capturer, identity: Hash) -> bool {
    let outcome =
        capturer.session.snapshot().map(|it| it.outcome(capturer.device.variant_id, identity));
    matches!(outcome, Some(Ok(Some(Outcome::Compiled))))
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
    if compiled.binaries.is_empty() {
        return Err(CreationStatus::Passed("the driver keeps nothing of it".into()));
    }
    let (pipelines, arena) = (&capturer.device.pipelines, Bump::with_capacity(ARENA_BYTES));
    // SAFETY: the caller vouches for both, and the cache has checked the result's bytes.
    let (feedback, loaded) = unsafe {
        let info = request.normalised(recipe, &arena).ok_or(CreationStatus::Missed)?;
        match pipelines.fit(info, compiled) {
            Ok(Fit::Same) => {}
            Ok(Fit::OtherKey(key)) => {
                return Err(CreationStatus::KeyChanged(key.as_bytes().into()));
            }
            Ok(Fit::Unkeyed) | Err(_) => return Err(CreationStatus::Rejected),
        }
        (Feedback::clear(call.infos.first), pipelines.load(info, compiled, call.allocator))
    };
    let is_binaries = compiled.code().iter().any(|piece| !piece.key.is_empty());
    // A driver whose caches are off ignores all `VkPipelineCache` data. Withdrawing the result would
    // only have it compiled again after every launch.
    // SAFETY: the program is in a call on the device.
    let unused = || match unsafe { pipelines.ignores_pipeline_caches() } {
        true => CreationStatus::Passed("the driver's own caching is off".into()),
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

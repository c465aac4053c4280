//! Making one pipeline: from the driver's cache where that is faster, else from ours, else anew.
#![allow(unsafe_code)]

use std::cell::Cell;

use ash::{
    prelude::VkResult,
    vk::{self, Handle},
};
use bumpalo::Bump;
use vkwarm_cache_format::{Compiled, Outcome};
use vkwarm_driver::{CreateInfo, DriverError, Fit, Loaded, LoadedFrom};
use vkwarm_recipe::{Hash, vk::pipeline_create as flag};

use super::{Call, feedback::Feedback, haste, policy, wish::Wish};
use crate::{scribe::Fate, sync::shield, watch::Watcher};

/// A thread keeps its buffers from one result to the next, up to this size.
const KEPT_BYTES: usize = 128 << 10;

/// Room for most create-infos.
const ARENA_BYTES: usize = 4 << 10;

thread_local! {
    static BUFFERS: Cell<Compiled> = const { Cell::new(Compiled { binaries: Vec::new() }) };
}

type Made = (vk::Pipeline, Fate);

/// Creates the element at `index`.
///
/// # Safety
/// See [`Call`]. The handles of the earlier elements have been written.
pub unsafe fn create(
    watcher: &Watcher,
    batch: &Call,
    index: usize,
    wish: &mut Wish,
) -> VkResult<Made> {
    let call = batch.only(index);
    // SAFETY: the caller vouches for the call.
    let serve = |identity| shield(|| unsafe { serve(watcher, &call, wish, identity) });
    let fate = match wish.lookup.as_ref().ok().copied().and_then(serve) {
        Some(Ok(made)) => return Ok(made),
        Some(Err(fate)) => fate,
        None => wish.unserved(),
    };
    if fate == Fate::Missed
        // SAFETY: as above.
        && let Some(Some(pipeline)) = shield(|| unsafe { haste::create(watcher, &call, wish) })
    {
        return Ok((pipeline, fate));
    }
    // SAFETY: as above. A base's index is below that of its derivative.
    unsafe {
        let base = call.base_index().filter(|&at| wish.flags & flag::DERIVATIVE != 0 && at < index);
        let result = match base.map(|at| batch.out.add(at).read()) {
            None => call.forward(),
            Some(base) if !base.is_null() => call.forward_derived_from(base),
            Some(_) => return unaided(watcher, &call, 0).map(|pipeline| (pipeline, fate)),
        };
        result.result().map(|()| (call.out.read(), fate))
    }
}

/// Has the driver create it with `more` flags, and as no other element's derivative.
///
/// # Safety
/// See [`Call`].
pub unsafe fn unaided(watcher: &Watcher, call: &Call, more: u64) -> VkResult<vk::Pipeline> {
    // SAFETY: the caller vouches for the call.
    unsafe {
        let info = CreateInfo::new(call.infos.first).ok_or(vk::Result::ERROR_UNKNOWN)?;
        match watcher.device.pipelines.create(info, call.cache, more, call.allocator) {
            Ok(pipeline) => Ok(pipeline),
            Err(DriverError::Call { result, .. }) => Err(result),
            Err(_) => Err(vk::Result::ERROR_UNKNOWN),
        }
    }
}

/// Gives the pipeline if that needs no compile, and else what its fate will be.
///
/// # Safety
/// See [`Call`].
unsafe fn serve(watcher: &Watcher, call: &Call, wish: &Wish, identity: Hash) -> Result<Made, Fate> {
    if watcher.device.policy.asks_driver_first
        // SAFETY: the caller vouches for the call.
        && let Ok(pipeline) = unsafe { unaided(watcher, call, flag::FAIL_ON_PIPELINE_COMPILE_REQUIRED) }
    {
        return Ok((pipeline, Fate::FoundByDriver));
    }
    let mut compiled = BUFFERS.try_with(Cell::take).unwrap_or_default();
    // SAFETY: as above.
    let made = read(watcher, identity, &mut compiled)
        .and_then(|()| unsafe { load(watcher, call, wish, &compiled) });
    if compiled.binaries.iter().map(|binary| binary.data.capacity()).sum::<usize>() <= KEPT_BYTES {
        let _ = BUFFERS.try_with(|kept| kept.set(compiled));
    }
    if matches!(made, Ok((_, Fate::Rejected)) | Err(Fate::Rejected)) && is_listed(watcher, identity)
    {
        watcher.device.inbox.withdraw(identity);
    }
    made
}

fn read(watcher: &Watcher, identity: Hash, compiled: &mut Compiled) -> Result<(), Fate> {
    watcher.session.insist(|| {
        let cache = watcher.session.snapshot().ok_or(Fate::Missed)?;
        let found = cache.result(watcher.device.variant, identity, compiled);
        found.map_err(|_| Fate::Rejected)?.then_some(()).ok_or(Fate::Missed)
    })
}

/// Where the index itself is damaged, the result may be sound, and must not be withdrawn.
fn is_listed(watcher: &Watcher, identity: Hash) -> bool {
    let outcome = watcher.session.snapshot().map(|it| it.outcome(watcher.device.variant, identity));
    matches!(outcome, Some(Ok(Some(Outcome::Compiled))))
}

/// # Safety
/// See [`Call`]. `compiled` is this pipeline's result for this device's variant.
unsafe fn load(
    watcher: &Watcher,
    call: &Call,
    wish: &Wish,
    compiled: &Compiled,
) -> Result<Made, Fate> {
    if compiled.binaries.is_empty() {
        return Err(Fate::Passed("the driver keeps nothing of it".into()));
    }
    let (pipelines, arena) = (&watcher.device.pipelines, Bump::with_capacity(ARENA_BYTES));
    // SAFETY: the caller vouches for both, and the cache has checked the result's bytes.
    let (feedback, loaded) = unsafe {
        let info = wish.normalised(&arena).ok_or(Fate::Missed)?;
        match pipelines.fit(info, compiled) {
            Ok(Fit::Same) => {}
            Ok(Fit::OtherKey(key)) => return Err(Fate::KeyChanged(key.as_bytes().into())),
            Ok(Fit::Unkeyed) | Err(_) => return Err(Fate::Rejected),
        }
        (Feedback::clear(call.infos.first), pipelines.load(info, compiled, call.allocator))
    };
    let is_binaries = compiled.code().iter().any(|piece| !piece.key.is_empty());
    let Loaded { pipeline, from } = loaded.map_err(|error| match error {
        // A driver that is given binaries never needs to compile, so they did not reach it.
        DriverError::Call { result: vk::Result::PIPELINE_COMPILE_REQUIRED, .. } if is_binaries => {
            Fate::Passed(policy::OLD_LAYER.into())
        }
        _ => Fate::Rejected,
    })?;
    feedback.into_iter().for_each(Feedback::complete);
    Ok((pipeline, if from == LoadedFrom::Stored { Fate::Served } else { Fate::Rejected }))
}

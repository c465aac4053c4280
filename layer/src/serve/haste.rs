//! Creating a miss unoptimised, where [quick-first](crate::quick) allows it.
#![allow(unsafe_code)]

use ash::vk::{self, Handle};
use vkwarm_recipe::vk::pipeline_create as flag;

use super::{Call, single::unaided, wish::Wish};
use crate::{
    quick::rules::{self, Skip},
    scribe::{Charge, Pool},
    watch::Watcher,
};

/// What quick-first makes of a pipeline, should it miss.
pub enum Haste {
    Off,
    Possible,
    Skipped(Skip),
    /// It is unoptimised, and this is the room for its recording.
    Taken(Charge),
}

/// Gives the pipeline, unless it is to be compiled as usual.
///
/// # Safety
/// See [`Call`], which has one element: that of `wish`.
pub unsafe fn create(watcher: &Watcher, call: &Call, wish: &mut Wish) -> Option<vk::Pipeline> {
    if !matches!(wish.haste, Haste::Possible) {
        return None;
    }
    // The driver's cache or the program's may have the optimised one, which beats any compile.
    if !watcher.device.policy.asks_driver_first
        // SAFETY: the caller vouches for the call.
        && let Ok(pipeline) = unsafe { unaided(watcher, call, flag::FAIL_ON_PIPELINE_COMPILE_REQUIRED) }
    {
        wish.haste = Haste::Skipped("the driver's cache had it");
        return Some(pipeline);
    }
    // SAFETY: as above.
    let (pipeline, haste) = match unsafe { unoptimised(watcher, call, wish) } {
        Ok((pipeline, charge)) => (Some(pipeline), Haste::Taken(charge)),
        Err(skip) => (None, Haste::Skipped(skip)),
    };
    wish.haste = haste;
    pipeline
}

/// # Safety
/// As for [`create`].
unsafe fn unoptimised(
    watcher: &Watcher,
    call: &Call,
    wish: &Wish,
) -> Result<(vk::Pipeline, Charge), Skip> {
    let Watcher { device, session, .. } = watcher;
    let (quick, identity) = device.quick().zip(wish.identity()).ok_or(rules::UNRECORDED)?;
    quick.admits(session)?;
    if let Some(cache) = session.snapshot() {
        let outcome = cache.outcome(device.variant, identity);
        rules::of_outcome(outcome.map_err(|_| "the cache is damaged")?.as_ref())?;
    }
    let charge = watcher.reserve(Pool::Other, wish.size()).ok_or(rules::UNRECORDED)?;
    // The program's own cache is saved and read again, so it must not get unoptimised code.
    let call = Call { cache: vk::PipelineCache::null(), ..*call };
    // SAFETY: the caller vouches for the call.
    let pipeline = unsafe { unaided(watcher, &call, flag::DISABLE_OPTIMIZATION) };
    let pipeline = pipeline.map_err(|_| "the driver refused")?;
    quick.add(pipeline.as_raw(), identity);
    Ok((pipeline, charge))
}

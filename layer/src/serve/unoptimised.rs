//! Creating a pipeline that missed without optimisation, where [quick-first](crate::quick_first)
//! allows it.
#![allow(unsafe_code)]

use ash::vk::{self, Handle};
use vkwarm_recipe::vk::pipeline_create as flag;

use super::{
    call::Call,
    request::{PipelineRequest, QuickFirstPlan},
};
use crate::{
    capture::Capturer,
    quick_first::rules,
    recorder::{QueueBudget, Reservation},
    report::SkipReason,
};

/// Returns the pipeline, or `None` if it is to be compiled as usual. It updates the request's plan.
///
/// # Safety
/// See [`Call`], which has one element: that of `request`.
pub unsafe fn create(
    capturer: &Capturer,
    call: &Call,
    request: &mut PipelineRequest,
) -> Option<vk::Pipeline> {
    if !matches!(request.quick_first, QuickFirstPlan::Possible) {
        return None;
    }
    // The driver's cache or the program's may have the optimised pipeline, which is faster than any
    // compile.
    if !capturer.device.policy.asks_driver_first
        // SAFETY: the caller vouches for the call.
        && let Ok(pipeline) = unsafe { call.create_without_compiling(&capturer.device.pipelines) }
    {
        request.quick_first = QuickFirstPlan::Skipped("the driver's cache had it");
        return Some(pipeline);
    }
    // SAFETY: as above.
    let (pipeline, quick_first) = match unsafe { create_unoptimised(capturer, call, request) } {
        Ok((pipeline, reservation)) => (Some(pipeline), QuickFirstPlan::Taken(reservation)),
        Err(skip) => (None, QuickFirstPlan::Skipped(skip)),
    };
    request.quick_first = quick_first;
    pipeline
}

/// # Safety
/// As for [`create`].
unsafe fn create_unoptimised(
    capturer: &Capturer,
    call: &Call,
    request: &PipelineRequest,
) -> Result<(vk::Pipeline, Reservation), SkipReason> {
    let Capturer { device, session, .. } = capturer;
    let (quick, identity) = device.quick().zip(request.identity()).ok_or(rules::UNRECORDED)?;
    quick.admits(session)?;
    if let Some(cache) = session.snapshot() {
        let outcome = cache.outcome(device.variant_id, identity);
        rules::of_outcome(outcome.map_err(|_| "the cache is damaged")?.as_ref())?;
    }
    let reservation =
        capturer.reserve(QueueBudget::Other, request.size()).ok_or(rules::UNRECORDED)?;
    // The program's own cache is saved and read again, so it must not get unoptimised code.
    let call = Call { cache: vk::PipelineCache::null(), ..*call };
    // SAFETY: the caller vouches for the call.
    let pipeline =
        unsafe { call.create_with_flags(&capturer.device.pipelines, flag::DISABLE_OPTIMIZATION) };
    let pipeline = pipeline.map_err(|_| "the driver refused")?;
    quick.add(pipeline.as_raw(), identity);
    Ok((pipeline, reservation))
}

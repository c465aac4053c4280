//! Answering a call that creates several pipelines. It goes to the next layer whole where nothing
//! in it can be served, and is otherwise split into one call for each pipeline.
#![allow(unsafe_code)]

use std::time::Instant;

use ash::vk::{self, Handle};
use vkwarm_recipe::{Hash, vk::pipeline_create as flag};

use super::{
    call::{Call, CreateInfos},
    request::{PipelineRequest, QuickFirstPlan},
    single,
};
use crate::{
    capture::Capturer, clock::Span, device::Device, panics::catch_panic, report::CreationStatus,
};

/// Answers a call that creates pipelines.
///
/// # Safety
/// See [`Call`].
pub unsafe fn create(device: &Device, call: &Call) -> vk::Result {
    let start = Instant::now();
    let capturer = Capturer::new(device);
    let prepare = || {
        // SAFETY: the caller vouches for the create-infos.
        let requests = unsafe { requests(&capturer, call) };
        (must_split(&capturer, call, &requests), requests)
    };
    // SAFETY: the caller vouches for the call.
    unsafe {
        match catch_panic(prepare) {
            Some((true, requests)) => create_one_by_one(&capturer, call, requests, start),
            Some((false, requests)) => create_together(&capturer, call, requests, start),
            None => call.forward(),
        }
    }
}

/// Records pipelines without creating them, and gives their identities.
///
/// # Safety
/// The create-infos are valid.
pub unsafe fn hand_over(device: &Device, infos: CreateInfos) -> Vec<Option<Hash>> {
    let capturer = Capturer { waits_for_room: true, ..Capturer::new(device) };
    let record = |index| {
        // SAFETY: the caller vouches for the create-infos.
        let request = unsafe { PipelineRequest::of(&capturer, infos.kind, infos.at(index), false) };
        let identity = request.identity();
        let now = Instant::now();
        request.finish(&capturer, 0, CreationStatus::HandedOver, Span::new(now, now));
        identity
    };
    (0..infos.count).map(record).collect()
}

/// # Safety
/// See [`Call`].
unsafe fn requests(capturer: &Capturer, call: &Call) -> Vec<PipelineRequest> {
    let (infos, has_allocator) = (call.infos, !call.allocator.is_null());
    // SAFETY: the caller vouches for the create-infos.
    let request =
        |at| unsafe { PipelineRequest::of(capturer, infos.kind, infos.at(at), has_allocator) };
    (0..infos.count).map(request).collect()
}

/// Whether the pipelines must be created one by one. That is avoided where possible, because the
/// driver can defer a whole call, or spread it over its threads.
fn must_split(capturer: &Capturer, call: &Call, requests: &[PipelineRequest]) -> bool {
    let is_deferred = !call.operation.is_null();
    // A library's handle must be known before the program can link it.
    if is_deferred && requests.iter().any(PipelineRequest::is_library) {
        return true;
    }
    if requests.iter().all(|request| request.lookup.is_err()) {
        return false;
    }
    if !is_deferred && (requests.len() == 1 || capturer.device.policy.asks_driver_first) {
        return true;
    }
    if requests.iter().any(|request| matches!(request.quick_first, QuickFirstPlan::Possible)) {
        return true;
    }
    capturer
        .session
        .find_or_refresh(|| requests.iter().find(|request| request.has_result(capturer)).ok_or(()))
        .is_ok()
}

/// # Safety
/// See [`Call`].
unsafe fn create_together(
    capturer: &Capturer,
    call: &Call,
    requests: Vec<PipelineRequest>,
    start: Instant,
) -> vk::Result {
    // SAFETY: the caller vouches for the call.
    let result = unsafe { call.forward() };
    let (span, count) = (Span::new(start, Instant::now()), requests.len());
    let is_pending = result == vk::Result::OPERATION_DEFERRED_KHR;
    for (index, request) in requests.into_iter().enumerate() {
        // SAFETY: the driver has written every handle, unless it is still at work.
        let handle = if is_pending { 0 } else { unsafe { call.out.add(index).read() }.as_raw() };
        let status =
            if is_pending || handle != 0 { request.unserved_status() } else { failure(result) };
        catch_panic(|| request.finish(capturer, handle, status, span.share(index, count)));
    }
    result
}

/// # Safety
/// See [`Call`].
unsafe fn create_one_by_one(
    capturer: &Capturer,
    call: &Call,
    requests: Vec<PipelineRequest>,
    mut start: Instant,
) -> vk::Result {
    // SAFETY: the program gave room for every handle. Those that are not reached stay null.
    unsafe { call.out.write_bytes(0, call.infos.count) };
    let mut overall = vk::Result::SUCCESS;
    for (index, mut request) in requests.into_iter().enumerate() {
        // SAFETY: the caller vouches for the call, and the earlier handles are written.
        let created = unsafe { single::create(capturer, call, index, &mut request) };
        let (pipeline, status) = match created {
            Ok(created) => created,
            Err(result) => {
                overall = worse(overall, result);
                (vk::Pipeline::null(), failure(result))
            }
        };
        // SAFETY: as above.
        unsafe { call.out.add(index).write(pipeline) };
        let returns_early =
            pipeline.is_null() && request.flags & flag::EARLY_RETURN_ON_FAILURE != 0;
        let end = Instant::now();
        let span = Span::new(std::mem::replace(&mut start, end), end);
        catch_panic(|| request.finish(capturer, pipeline.as_raw(), status, span));
        if returns_early {
            break;
        }
    }
    match overall {
        vk::Result::SUCCESS if !call.operation.is_null() => vk::Result::OPERATION_NOT_DEFERRED_KHR,
        other => other,
    }
}

fn failure(result: vk::Result) -> CreationStatus {
    if result == vk::Result::PIPELINE_COMPILE_REQUIRED {
        CreationStatus::CompileRequired
    } else {
        CreationStatus::Failed
    }
}

/// The result of a split call so far: the first error outranks a refusal to compile, which outranks
/// success.
fn worse(so_far: vk::Result, next: vk::Result) -> vk::Result {
    if so_far.as_raw() < 0 { so_far } else { next }
}

//! A whole call: passed down as one where nothing in it can be served, and else split.
#![allow(unsafe_code)]

use std::time::Instant;

use ash::vk::{self, Handle};
use vkwarm_recipe::{Hash, vk::pipeline_create as flag};

use super::{Call, Infos, haste::Haste, single, wish::Wish};
use crate::{device::Device, scribe::Fate, sync::shield, watch::Watcher};

/// Answers a call that creates pipelines.
///
/// # Safety
/// See [`Call`].
pub unsafe fn create(device: &Device, call: &Call) -> vk::Result {
    let start = Instant::now();
    let watcher = Watcher::new(device);
    let prepare = || {
        // SAFETY: the caller vouches for the create-infos.
        let wishes = unsafe { wishes(&watcher, call) };
        (must_split(&watcher, call, &wishes), wishes)
    };
    // SAFETY: the caller vouches for the call.
    unsafe {
        match shield(prepare) {
            Some((true, wishes)) => one_by_one(&watcher, call, wishes, start),
            Some((false, wishes)) => together(&watcher, call, wishes, start),
            None => call.forward(),
        }
    }
}

/// Records pipelines without creating them, and gives their identities.
///
/// # Safety
/// The create-infos are valid.
pub unsafe fn hand_over(device: &Device, infos: Infos) -> Vec<Option<Hash>> {
    let watcher = Watcher { patient: true, ..Watcher::new(device) };
    let record = |index| {
        // SAFETY: the caller vouches for the create-infos.
        let wish = unsafe { Wish::of(&watcher, infos.kind, infos.at(index), false) };
        let identity = wish.identity();
        wish.settle(&watcher, 0, Fate::HandedOver, 0);
        identity
    };
    (0..infos.count).map(record).collect()
}

/// # Safety
/// See [`Call`].
unsafe fn wishes(watcher: &Watcher, call: &Call) -> Vec<Wish> {
    let (infos, has_allocator) = (call.infos, !call.allocator.is_null());
    // SAFETY: the caller vouches for the create-infos.
    let wish = |at| unsafe { Wish::of(watcher, infos.kind, infos.at(at), has_allocator) };
    (0..infos.count).map(wish).collect()
}

/// A call that is left whole can be deferred, or spread over the driver's threads.
fn must_split(watcher: &Watcher, call: &Call, wishes: &[Wish]) -> bool {
    let is_deferred = !call.operation.is_null();
    // A library's handle must be known before the program can link it.
    if is_deferred && wishes.iter().any(Wish::is_library) {
        return true;
    }
    if wishes.iter().all(|wish| wish.lookup.is_err()) {
        return false;
    }
    if !is_deferred && (wishes.len() == 1 || watcher.device.policy.asks_driver_first) {
        return true;
    }
    if wishes.iter().any(|wish| matches!(wish.haste, Haste::Possible)) {
        return true;
    }
    watcher.session.insist(|| wishes.iter().find(|wish| wish.has_result(watcher)).ok_or(())).is_ok()
}

/// # Safety
/// See [`Call`].
unsafe fn together(
    watcher: &Watcher,
    call: &Call,
    wishes: Vec<Wish>,
    start: Instant,
) -> vk::Result {
    // SAFETY: the caller vouches for the call.
    let result = unsafe { call.forward() };
    let nanos = start.elapsed().as_nanos() as u64 / wishes.len().max(1) as u64;
    let is_pending = result == vk::Result::OPERATION_DEFERRED_KHR;
    for (index, wish) in wishes.into_iter().enumerate() {
        // SAFETY: the driver has written every handle, unless it is still at work.
        let handle = if is_pending { 0 } else { unsafe { call.out.add(index).read() }.as_raw() };
        let fate = if is_pending || handle != 0 { wish.unserved() } else { failure(result) };
        shield(|| wish.settle(watcher, handle, fate, nanos));
    }
    result
}

/// # Safety
/// See [`Call`].
unsafe fn one_by_one(
    watcher: &Watcher,
    call: &Call,
    wishes: Vec<Wish>,
    mut start: Instant,
) -> vk::Result {
    // SAFETY: the program gave room for every handle. Those that are not reached stay null.
    unsafe { call.out.write_bytes(0, call.infos.count) };
    let mut overall = vk::Result::SUCCESS;
    for (index, mut wish) in wishes.into_iter().enumerate() {
        // SAFETY: the caller vouches for the call, and the earlier handles are written.
        let made = unsafe { single::create(watcher, call, index, &mut wish) };
        let (pipeline, fate) = match made {
            Ok(made) => made,
            Err(result) => {
                overall = worse(overall, result);
                (vk::Pipeline::null(), failure(result))
            }
        };
        // SAFETY: as above.
        unsafe { call.out.add(index).write(pipeline) };
        let returns_early = pipeline.is_null() && wish.flags & flag::EARLY_RETURN_ON_FAILURE != 0;
        let end = Instant::now();
        let nanos = (end - std::mem::replace(&mut start, end)).as_nanos() as u64;
        shield(|| wish.settle(watcher, pipeline.as_raw(), fate, nanos));
        if returns_early {
            break;
        }
    }
    match overall {
        vk::Result::SUCCESS if !call.operation.is_null() => vk::Result::OPERATION_NOT_DEFERRED_KHR,
        other => other,
    }
}

fn failure(result: vk::Result) -> Fate {
    if result == vk::Result::PIPELINE_COMPILE_REQUIRED {
        Fate::CompileRequired
    } else {
        Fate::Failed
    }
}

/// The first error outranks a refusal to compile, which outranks success.
fn worse(so_far: vk::Result, next: vk::Result) -> vk::Result {
    if so_far.as_raw() < 0 { so_far } else { next }
}

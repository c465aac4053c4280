//! Answering `vkCreateShadersEXT`. A call that links is looked up whole, and in any other each shader
//! is by itself. All that is not served then goes to the next layer in one call.
#![allow(unsafe_code)]

use std::{ops::Range, ptr, time::Instant};

use ash::vk::{self, Handle, ShaderCreateInfoEXT as Info};
use vkwarm_driver::LoadedShaders;
use vkwarm_recipe::{Kind, vk::ShaderObjectsCreateInfo};

use super::{
    request::PipelineRequest,
    stored::{self, Served},
};
use crate::{
    capture::Capturer, clock::Span, device::Device, panics::catch_panic, report::CreationStatus,
    serve_policy,
};

/// A call of `vkCreateShadersEXT`. Its arguments must be valid for `next`, which is the device's.
pub struct Call<'a> {
    pub next: vk::PFN_vkCreateShadersEXT,
    pub device: vk::Device,
    pub infos: &'a [Info<'a>],
    pub allocator: *const vk::AllocationCallbacks<'static>,
    pub out: *mut vk::ShaderEXT,
}

/// The shaders of a call that make one recipe.
struct ShaderSet {
    /// Their indices in the call.
    places: Range<usize>,
    request: PipelineRequest,
    status: CreationStatus,
    /// The shaders, if they were made from a stored result.
    served: Option<Vec<vk::ShaderEXT>>,
    /// When the shaders were captured and looked up.
    span: Span,
}

/// Answers the call.
///
/// # Safety
/// See [`Call`].
pub unsafe fn create(device: &Device, call: &Call) -> vk::Result {
    let capturer = Capturer::new(device);
    // A set that meets a panic is left out, and so goes to the next layer uncounted.
    // SAFETY: the caller vouches for the call.
    let look_up = |places| catch_panic(|| unsafe { look_up(&capturer, call, places) });
    let sets = Vec::from_iter(group(call.infos).into_iter().filter_map(look_up));

    let mut handles = vec![vk::ShaderEXT::null(); call.infos.len()];
    for set in &sets {
        set.served.iter().for_each(|served| handles[set.places.clone()].copy_from_slice(served));
    }
    let rest = Vec::from_iter((0..handles.len()).filter(|&at| handles[at].is_null()));
    let start = Instant::now();
    // SAFETY: the caller vouches for the call, and linked shaders are served all or none.
    let result = unsafe { forward(call, &rest, &mut handles) };
    let nanos_each = start.elapsed().as_nanos() as u64 / rest.len().max(1) as u64;
    // SAFETY: the program gave room for every handle.
    unsafe { ptr::copy_nonoverlapping(handles.as_ptr(), call.out, handles.len()) };

    // The sets' spans are laid end to end, so that together they cover the call.
    let mut next_start = sets.first().map_or(0, |set| set.span.start);
    for ShaderSet { places, request, status, served, mut span } in sets {
        span.nanos += if served.is_some() { 0 } else { nanos_each * places.len() as u64 };
        span.start = next_start;
        next_start += span.nanos / 1000;
        let made =
            handles[places].iter().map(|shader| shader.as_raw()).filter(|&handle| handle != 0);
        catch_panic(|| match &Vec::from_iter(made)[..] {
            [] => request.finish(&capturer, 0, CreationStatus::Failed, span),
            [first, others @ ..] => request.finish_linked(&capturer, *first, others, status, span),
        });
    }
    result
}

/// The indices of the shaders of each recipe. A call that links is one recipe, even with a compute
/// shader in it, because RADV 25 compiles all of such a call in another way.
fn group(infos: &[Info]) -> Vec<Range<usize>> {
    let links = infos.iter().any(|it| it.flags.contains(vk::ShaderCreateFlagsEXT::LINK_STAGE));
    let size = if links { infos.len() } else { 1 };
    (0..infos.len()).step_by(size).map(|first| first..first + size).collect()
}

/// Captures the shaders at `places`, and creates them if they have a result that fits.
///
/// # Safety
/// See [`Call`].
unsafe fn look_up(capturer: &Capturer, call: &Call, places: Range<usize>) -> ShaderSet {
    let (start, infos) = (Instant::now(), &call.infos[places.clone()]);
    // With no modules, the code is that of the create-infos.
    let modules = vec![0; infos.len()];
    let root = ShaderObjectsCreateInfo {
        create_info_count: infos.len() as u32,
        p_create_infos: infos.as_ptr().cast(),
        p_modules: modules.as_ptr(),
    };
    let (root, has_allocator) = ((&raw const root).cast(), !call.allocator.is_null());
    // SAFETY: the caller vouches for the create-infos.
    let request =
        unsafe { PipelineRequest::of(capturer, Kind::ShaderObjects, root, has_allocator) };
    // SAFETY: as above.
    let (served, status) = match unsafe { serve(capturer, call, infos, &request) } {
        Ok((shaders, status)) => (Some(shaders), status),
        Err(status) => (None, status),
    };
    ShaderSet { places, request, status, served, span: Span::new(start, Instant::now()) }
}

/// # Safety
/// See [`Call`]. `infos` are those of `request`.
unsafe fn serve(
    capturer: &Capturer,
    call: &Call,
    infos: &[Info],
    request: &PipelineRequest,
) -> Served<Vec<vk::ShaderEXT>> {
    let device = capturer.device;
    let identity = *request.lookup.as_ref().map_err(|_| request.unserved_status())?;
    // SAFETY: the program is in a call on the device.
    let is_caching_off = || unsafe { device.pipelines.ignores_pipeline_caches() };
    if device.policy.shader_objects_need_caching()
        && *device.is_caching_off.get_or_init(is_caching_off)
    {
        return Err(CreationStatus::Passed(serve_policy::CACHING_OFF.into()));
    }
    let objects = device.pipelines.shader_objects();
    let objects = objects.map_err(|error| CreationStatus::Passed(error.to_string().into()))?;
    let decoded = device.load_ahead.as_ref().and_then(|ahead| ahead.take(identity));
    stored::load(capturer, identity, infos.len() as u64, decoded, |compiled, _| {
        // SAFETY: the caller vouches for the call, and the cache has checked the result's bytes.
        let LoadedShaders { shaders, binaries } = unsafe {
            stored::require_fit(objects.fit(infos, compiled))?;
            objects.load(infos, compiled, call.allocator).map_err(|_| CreationStatus::Rejected)?
        };
        if device.policy.lends_shader_binaries() {
            device.lent_binaries.keep(&shaders, binaries);
        }
        Ok((shaders, CreationStatus::Served))
    })
}

/// Has the next layer create the shaders at `places`, and puts them in `handles`.
///
/// # Safety
/// See [`Call`]. `places` has all of the call's linked shaders, or none.
unsafe fn forward(call: &Call, places: &[usize], handles: &mut [vk::ShaderEXT]) -> vk::Result {
    if places.is_empty() {
        return vk::Result::SUCCESS;
    }
    let infos = Vec::from_iter(places.iter().map(|&at| call.infos[at]));
    let (mut made, count) = (vec![vk::ShaderEXT::null(); infos.len()], infos.len() as u32);
    // SAFETY: the caller vouches for the call, and there is room for each handle.
    let result = unsafe {
        (call.next)(call.device, count, infos.as_ptr(), call.allocator, made.as_mut_ptr())
    };
    places.iter().zip(made).for_each(|(&at, shader)| handles[at] = shader);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_links_is_one_recipe_and_any_other_has_one_for_each_shader() {
        let (alone, linked) =
            (Info::default(), Info::default().flags(vk::ShaderCreateFlagsEXT::LINK_STAGE));
        let sizes =
            |infos: &[Info]| Vec::from_iter(group(infos).iter().map(|it| (it.start, it.len())));
        assert_eq!(sizes(&[alone, linked, linked]), [(0, 3)]);
        assert_eq!(sizes(&[alone, alone]), [(0, 1), (1, 1)]);
    }
}

//! [`Session`], for C.

use std::{
    ffi::{CStr, c_char},
    mem::MaybeUninit,
    num::NonZeroU16,
    slice,
    time::Duration,
};

use ash::vk::{
    ComputePipelineCreateInfo, Device as VkDevice, GraphicsPipelineCreateInfo,
    PFN_vkGetDeviceProcAddr, RayTracingPipelineCreateInfoKHR,
};
use vkwarm_platform::os_str;

use super::{
    layer::{create, optional},
    status::{Status, given, guard},
};
use crate::{Counts, CreateInfo, Error, Layer, Pace, Progress, Result, Session, Title};

/// The value for vkwarm_wait that sets no time limit.
pub const FOREVER: u32 = 0xffff_ffff;

/// `PFN_vkGetDeviceProcAddr` as C has it, where it may be null.
type GetDeviceProcAddr = Option<PFN_vkGetDeviceProcAddr>;

/// What a device is running. Every member may be null.
///
/// With neither name nor cache, the cache is that of `vkwarm run` if it started the program,
/// else that of VKWARM_APP, else that of the program's file name.
#[repr(C)]
pub struct CTitle {
    /// The name that `vkwarm --app` knows it by, in UTF-8.
    pub name: *const c_char,
    /// Its part of the generation, in UTF-8: change it when the same content gives other shaders.
    pub tag: *const c_char,
    /// The cache file, in place of the name's own. It need not exist yet.
    pub cache: *const c_char,
}

unsafe fn title_of(title: Option<&CTitle>) -> Result<Title> {
    let Some(title) = title else { return Ok(Title::default()) };
    // SAFETY: each is null or a string.
    let [name, tag, cache] = [title.name, title.tag, title.cache].map(|it| unsafe { optional(it) });
    let text = |text: Option<&CStr>| {
        let text = text.map(|text| text.to_str().map(String::from)).transpose();
        text.map_err(|_| Error::Argument("a title's name or tag is not UTF-8"))
    };
    Ok(Title { name: text(name)?, tag: text(tag)?, cache: cache.map(os_str::path_from_c) })
}

unsafe fn hand_over<T: CreateInfo>(
    session: Option<&Session>,
    count: u32,
    infos: *const T,
    taken: Option<&mut MaybeUninit<u32>>,
) -> Status {
    let mut number = 0;
    let status = guard(|| {
        // SAFETY: there are `count` valid create-infos.
        unsafe {
            let infos = match count {
                0 => &[],
                _ => slice::from_raw_parts(given((!infos.is_null()).then_some(infos))?, count as _),
            };
            number = given(session)?.hand_over(infos)? as u32;
        }
        Ok(())
    });
    if let Some(taken) = taken {
        taken.write(number);
    }
    status
}

/// Starts recording and serving a device's pipelines for `title`, which may be null. A device has
/// one session at a time, which must be closed before the device is destroyed. On failure
/// `*session` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vkwarm_session_open(
    layer: Option<&Layer>,
    device: VkDevice,
    get_device_proc_addr: GetDeviceProcAddr,
    title: Option<&CTitle>,
    session: *mut *mut Session,
) -> Status {
    // SAFETY: the pointers are as the header says, and the device outlives the session.
    unsafe {
        create(session, || {
            Session::open(given(layer)?, device, given(get_device_proc_addr)?, &title_of(title)?)
        })
    }
}

/// Changes the title, tag or cache. The old title's work stops, and progress, counts and a pause
/// start afresh. On failure nothing has changed. No other thread may use the session meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vkwarm_session_switch(
    session: Option<&mut Session>,
    title: Option<&CTitle>,
) -> Status {
    // SAFETY: the title's members are null or strings.
    guard(|| given(session)?.switch(&unsafe { title_of(title) }?))
}

/// Stops the work, keeps what is finished, waits until the session's processes are gone, and
/// frees `session`, which may be null. No other thread may use it meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn vkwarm_session_close(session: Option<Box<Session>>) {
    guard(|| {
        drop(session);
        Ok(())
    });
}

/// Records graphics pipelines without compiling them. `*taken`, unless null, gets how many could
/// be. The create-infos must be valid for the device. They, and the modules, layouts and render
/// passes that they name, may be destroyed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vkwarm_hand_over_graphics(
    session: Option<&Session>,
    count: u32,
    infos: *const GraphicsPipelineCreateInfo,
    taken: Option<&mut MaybeUninit<u32>>,
) -> Status {
    // SAFETY: the pointers are as the header says.
    unsafe { hand_over(session, count, infos, taken) }
}

/// As vkwarm_hand_over_graphics, for compute pipelines.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vkwarm_hand_over_compute(
    session: Option<&Session>,
    count: u32,
    infos: *const ComputePipelineCreateInfo,
    taken: Option<&mut MaybeUninit<u32>>,
) -> Status {
    // SAFETY: the pointers are as the header says.
    unsafe { hand_over(session, count, infos, taken) }
}

/// As vkwarm_hand_over_graphics, for ray tracing pipelines.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vkwarm_hand_over_ray_tracing(
    session: Option<&Session>,
    count: u32,
    infos: *const RayTracingPipelineCreateInfoKHR,
    taken: Option<&mut MaybeUninit<u32>>,
) -> Status {
    // SAFETY: the pointers are as the header says.
    unsafe { hand_over(session, count, infos, taken) }
}

/// Starts compiling what the cache lacks, of all that was handed over or recorded until now. It
/// may be called again at any time, to add work or change the pace. `pace` is a VkwarmPace.
/// `jobs` is a number of compile threads, or 0 for the pace's own.
#[unsafe(no_mangle)]
pub extern "C" fn vkwarm_compile(session: Option<&Session>, pace: u32, jobs: u16) -> Status {
    guard(|| {
        let pace = [Pace::Loading, Pace::Background].into_iter().find(|&it| it as u32 == pace);
        let pace = pace.ok_or(Error::Argument("the pace is no VkwarmPace"))?;
        given(session)?.compile(pace, NonZeroU16::new(jobs))
    })
}

/// Holds the work, and any that is asked for later, until vkwarm_resume.
#[unsafe(no_mangle)]
pub extern "C" fn vkwarm_pause(session: Option<&Session>) -> Status {
    guard(|| given(session)?.pause())
}

/// Resumes the work after vkwarm_pause.
#[unsafe(no_mangle)]
pub extern "C" fn vkwarm_resume(session: Option<&Session>) -> Status {
    guard(|| given(session)?.resume())
}

/// Gives up the work, without waiting. The next vkwarm_compile takes it up again.
#[unsafe(no_mangle)]
pub extern "C" fn vkwarm_cancel(session: Option<&Session>) -> Status {
    guard(|| given(session)?.cancel())
}

/// Says where the work stands. It never waits, so it suits a frame loop.
#[unsafe(no_mangle)]
pub extern "C" fn vkwarm_progress(
    session: Option<&Session>,
    progress: Option<&mut MaybeUninit<Progress>>,
) -> Status {
    guard(|| {
        given(progress)?.write(given(session)?.progress()?);
        Ok(())
    })
}

/// Waits until the work is done or cancelled, or at most `milliseconds`, which may be
/// VKWARM_FOREVER. A pause does not end the wait. `*progress`, unless null, says where the work
/// then stands. On return the device is served every finished result.
#[unsafe(no_mangle)]
pub extern "C" fn vkwarm_wait(
    session: Option<&Session>,
    milliseconds: u32,
    progress: Option<&mut MaybeUninit<Progress>>,
) -> Status {
    guard(|| {
        let limit = (milliseconds != FOREVER).then(|| Duration::from_millis(milliseconds.into()));
        let now = given(session)?.wait(limit)?;
        if let Some(progress) = progress {
            progress.write(now);
        }
        Ok(())
    })
}

/// Says what became of the device's pipelines under this title. It reads a file.
#[unsafe(no_mangle)]
pub extern "C" fn vkwarm_counts(
    session: Option<&Session>,
    counts: Option<&mut MaybeUninit<Counts>>,
) -> Status {
    guard(|| {
        given(counts)?.write(given(session)?.counts()?);
        Ok(())
    })
}

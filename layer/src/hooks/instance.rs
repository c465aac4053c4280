//! Creating and destroying an instance.
#![allow(unsafe_code)]

use std::sync::Arc;

use ash::vk;
use vkwarm_driver::device::instance_version;
use vkwarm_protocol::launch;
use vkwarm_recipe::Application;

use super::{
    ffi::{dispatch_key, text, typed},
    instance_state::Instance,
    loader_chain::ChainPosition,
    registry,
};
use crate::{bare_launch::Mode, panics::catch_panic, thread_exit};

pub unsafe extern "system" fn create(
    info: &vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::Instance,
) -> vk::Result {
    const LINK: vk::StructureType = vk::StructureType::LOADER_INSTANCE_CREATE_INFO;
    // SAFETY: the loader made the chain, and the name gives the function's type.
    let found = unsafe {
        ChainPosition::<vk::PFN_vkVoidFunction>::find(info.p_next, LINK).and_then(|position| {
            let get = position.link.get_instance_proc_addr;
            let next = get(vk::Instance::null(), c"vkCreateInstance".as_ptr());
            Some((position, get, typed::<vk::PFN_vkCreateInstance>(next)?))
        })
    };
    let Some((position, get_proc_addr, next)) = found else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    thread_exit::detect_quit_handler();
    // SAFETY: the pointer is null or valid.
    let requested = unsafe { info.p_application_info.as_ref() }.copied().unwrap_or_default();
    // SAFETY: the strings are the program's valid ones.
    let (application, is_named) = unsafe {
        let mut layers = (0..info.enabled_layer_count as usize)
            .filter_map(|at| text(*info.pp_enabled_layer_names.add(at)));
        (application(&requested), layers.any(|name| name.starts_with(launch::LAYER_NAME)))
    };
    let mode = catch_panic(|| choose_mode(&application, is_named)).unwrap_or(Mode::Off);
    let attempt = |info: &vk::InstanceCreateInfo| {
        position.advance();
        // SAFETY: these are the program's arguments, with at most the version changed.
        unsafe { next(info, allocator, out) }
    };
    let mut version = instance_version(requested.api_version);
    let is_raised = !mode.is_off() && version != requested.api_version;
    if !is_raised || attempt(&info.application_info(&requested.api_version(version))).as_raw() < 0 {
        version = requested.api_version;
        let result = attempt(info);
        if result != vk::Result::SUCCESS {
            return result;
        }
    }
    // SAFETY: the instance now exists, and the strings are the program's valid ones.
    unsafe {
        let next =
            ash::Instance::load(&ash::StaticFn { get_instance_proc_addr: get_proc_addr }, *out);
        let names = (0..info.enabled_extension_count as usize)
            .filter_map(|at| text(*info.pp_enabled_extension_names.add(at)));
        let extensions = names.collect();
        let has_allocator = !allocator.is_null();
        let instance =
            Instance { get_proc_addr, next, mode, application, version, extensions, has_allocator };
        registry::edit(|all| all.instances.insert(dispatch_key(*out), Arc::new(instance)));
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn destroy(
    handle: vk::Instance,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the instance is live until the last line, as the loader passes no null one down.
    unsafe {
        if let Some(instance) = registry::edit(|all| all.instances.remove(&dispatch_key(handle))) {
            (instance.next.fp_v1_0().destroy_instance)(handle, allocator);
        }
    }
}

fn choose_mode(application: &Application, is_named: bool) -> Mode {
    let mode = Mode::choose(application.engine.as_deref(), is_named);
    if let Mode::Asked(launch::Settings { launch: Some(folder), .. }) = &mode {
        // A failure is ignored: the launch folder is the only place where it could be reported.
        let _ = launch::mark_loaded(folder);
    }
    mode
}

/// # Safety
/// The names are null or strings.
unsafe fn application(info: &vk::ApplicationInfo) -> Application {
    // SAFETY: the caller vouches for them.
    let (name, engine) = unsafe { (text(info.p_application_name), text(info.p_engine_name)) };
    let vk::ApplicationInfo { application_version: version, engine_version, api_version, .. } =
        *info;
    Application { name, version, engine, engine_version, api_version }
}

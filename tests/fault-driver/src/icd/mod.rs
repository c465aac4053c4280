//! The functions that the loader finds by name. Handles are the real driver's own, so all that
//! the wrapper does is to put its hooks in the place of some of the real functions.
#![allow(unsafe_code)]

mod hooks;
mod stand_in;

use std::{
    ffi::{CStr, CString, c_char, c_void},
    sync::LazyLock,
};

use ash::vk;

use crate::triggers::PLAN;

/// The real driver's exported function `name`.
///
/// # Safety
/// `F` must be that function's type.
unsafe fn exported<F>(name: &CStr) -> F {
    static LIBRARY: LazyLock<usize> = LazyLock::new(|| {
        let name = CString::new(PLAN.library.as_str()).expect("a library's name has no NUL");
        // SAFETY: the name is terminated.
        let library = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW) };
        assert!(!library.is_null(), "the fault driver cannot load {name:?}");
        library as usize
    });
    // SAFETY: the library is never closed, and the caller knows the function's type.
    unsafe {
        let function = libc::dlsym(*LIBRARY as *mut c_void, name.as_ptr());
        assert!(!function.is_null(), "the real driver has no {name:?}");
        std::mem::transmute_copy(&function)
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(
    version: *mut u32,
) -> vk::Result {
    type Negotiate = unsafe extern "system" fn(*mut u32) -> vk::Result;
    // SAFETY: the loader passes a valid pointer. From version 7 it would ask the real driver for
    // these functions, and so go around the wrapper.
    unsafe {
        *version = (*version).min(5);
        exported::<Negotiate>(c"vk_icdNegotiateLoaderICDInterfaceVersion")(version)
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader's arguments go unchanged to the function that they were meant for.
    unsafe {
        let real = exported::<vk::PFN_vkGetInstanceProcAddr>(c"vk_icdGetInstanceProcAddr");
        hooks::wrap(CStr::from_ptr(name), real(instance, name))
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: as above.
    unsafe {
        let real = exported::<vk::PFN_vkGetInstanceProcAddr>(c"vk_icdGetPhysicalDeviceProcAddr");
        hooks::wrap(CStr::from_ptr(name), real(instance, name))
    }
}

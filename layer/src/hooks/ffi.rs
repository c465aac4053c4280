//! Conversions of the raw handles, function pointers and strings that the hooks deal in.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};

use ash::vk;

/// The address of the loader's dispatch table, which a dispatchable handle shares with its
/// children.
///
/// # Safety
/// `handle` is live.
pub unsafe fn dispatch_key(handle: impl vk::Handle) -> usize {
    // SAFETY: every dispatchable object starts with that pointer.
    unsafe { *(handle.as_raw() as usize as *const usize) }
}

/// Casts a function from `vkGet…ProcAddr` to its real type.
///
/// # Safety
/// `F` is the function's real type.
pub unsafe fn typed<F: Copy>(function: vk::PFN_vkVoidFunction) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: the caller vouches for the type.
    function.map(|function| unsafe { std::mem::transmute_copy(&function) })
}

/// Casts a hook to the type that `vkGet…ProcAddr` returns.
macro_rules! untyped {
    ($function:expr) => {
        // SAFETY: whoever asked for it by name casts it back before calling it.
        unsafe {
            std::mem::transmute::<*const (), ash::vk::PFN_vkVoidFunction>($function as *const ())
        }
    };
}
pub(super) use untyped;

/// # Safety
/// `text` is null or a string.
pub unsafe fn text(text: *const c_char) -> Option<String> {
    // SAFETY: the caller vouches for it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

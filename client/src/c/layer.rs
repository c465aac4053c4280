//! [`Layer`], for C.

use std::{
    ffi::{CStr, c_char},
    ptr,
};

use vkwarm_platform::os_str;

use super::status::{Status, given, guard};
use crate::Layer;

/// The string at `text`, unless that is null.
pub(super) unsafe fn optional<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: it is a string.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// Stores what `make` gives in `out`, or null if it fails.
pub(super) unsafe fn create<T>(
    out: *mut *mut T,
    make: impl FnOnce() -> crate::Result<T>,
) -> Status {
    guard(|| {
        let out = given(ptr::NonNull::new(out))?;
        // SAFETY: it has room for a pointer.
        unsafe {
            out.write(ptr::null_mut());
            out.write(Box::into_raw(Box::new(make()?)));
        }
        Ok(())
    })
}

/// Finds vkwarm, vkwarm-worker and libvkwarm_layer.so: in `folder` alone, or if that is null,
/// beside the program, beside this library, or on PATH. On failure `*layer` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vkwarm_layer_find(
    folder: *const c_char,
    layer: *mut *mut Layer,
) -> Status {
    // SAFETY: the pointers are as the header says.
    unsafe { create(layer, || Layer::find(optional(folder).map(os_str::path_from_c).as_deref())) }
}

/// Lets the Vulkan loader find the layer when an instance asks for it by name.
///
/// It calls setenv, so no other thread may read or write the environment meanwhile. Much of the
/// C library reads it: call this before starting threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vkwarm_layer_enable(layer: Option<&Layer>) -> Status {
    // SAFETY: the caller vouches for the other threads.
    guard(|| unsafe { given(layer)?.enable() })
}

/// The name to add to VkInstanceCreateInfo::ppEnabledLayerNames.
#[unsafe(no_mangle)]
pub extern "C" fn vkwarm_layer_name() -> *const c_char {
    Layer::NAME.as_ptr()
}

/// Frees `layer`, which may be null. It stays enabled, and open sessions go on.
#[unsafe(no_mangle)]
pub extern "C" fn vkwarm_layer_free(layer: Option<Box<Layer>>) {
    drop(layer);
}

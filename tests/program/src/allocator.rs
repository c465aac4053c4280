//! Allocation callbacks that only the main thread may call, as an engine's might be.

use std::{ffi::c_void, ptr};

use ash::vk;

pub fn callbacks() -> vk::AllocationCallbacks<'static> {
    vk::AllocationCallbacks::default()
        .pfn_allocation(Some(allocate))
        .pfn_reallocation(Some(reallocate))
        .pfn_free(Some(free))
}

unsafe extern "system" fn allocate(
    _: *mut c_void,
    size: usize,
    alignment: usize,
    _: vk::SystemAllocationScope,
) -> *mut c_void {
    assert!(unsafe { libc::gettid() == libc::getpid() }, "another thread called the allocator");
    let mut memory = ptr::null_mut();
    unsafe { libc::posix_memalign(&mut memory, alignment.max(size_of::<usize>()), size) };
    memory
}

unsafe extern "system" fn reallocate(
    user: *mut c_void,
    old: *mut c_void,
    size: usize,
    alignment: usize,
    scope: vk::SystemAllocationScope,
) -> *mut c_void {
    unsafe {
        let new = if size == 0 { ptr::null_mut() } else { allocate(user, size, alignment, scope) };
        if !old.is_null() && !new.is_null() {
            libc::memcpy(new, old, size.min(libc::malloc_usable_size(old)));
        }
        free(user, old);
        new
    }
}

unsafe extern "system" fn free(_: *mut c_void, memory: *mut c_void) {
    unsafe { libc::free(memory) };
}

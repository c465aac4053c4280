//! Allocation callbacks that only the main thread may call, as an engine's might be.

use std::{
    alloc::{self, Layout},
    collections::BTreeMap,
    ffi::c_void,
    ptr,
    sync::Mutex,
    thread,
};

use ash::vk;

/// The layout of each live block, by its address.
static BLOCKS: Mutex<BTreeMap<usize, Layout>> = Mutex::new(BTreeMap::new());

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
    assert!(thread::current().name() == Some("main"), "another thread called the allocator");
    let layout = Layout::from_size_align(size.max(1), alignment).expect("a valid alignment");
    let memory = unsafe { alloc::alloc(layout) };
    BLOCKS.lock().unwrap().insert(memory.addr(), layout);
    memory.cast()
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
            new.copy_from(old, size.min(BLOCKS.lock().unwrap()[&old.addr()].size()));
        }
        free(user, old);
        new
    }
}

unsafe extern "system" fn free(_: *mut c_void, memory: *mut c_void) {
    if let Some(layout) = BLOCKS.lock().unwrap().remove(&memory.addr()) {
        unsafe { alloc::dealloc(memory.cast(), layout) };
    }
}

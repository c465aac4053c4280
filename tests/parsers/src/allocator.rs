//! An allocator that ends the process when a parser asks for more than any stated limit explains.

#![allow(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    ptr,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use vkwarm_cache_format::limits::MAX_RECORD;

/// The largest thing that any format admits, in a buffer that has doubled to hold it.
const LARGEST: usize = 2 * MAX_RECORD;
/// What the process may hold at once.
const HELD_AT_MOST: usize = 8 * MAX_RECORD;

static HELD: AtomicUsize = AtomicUsize::new(0);

struct Limited;

#[global_allocator]
static ALLOCATOR: Limited = Limited;

fn admit(size: usize) -> bool {
    size <= LARGEST && HELD.fetch_add(size, Relaxed) + size <= HELD_AT_MOST
}

// SAFETY: the system's allocator does the work, and null is an allowed answer.
unsafe impl GlobalAlloc for Limited {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        if admit(layout.size()) { unsafe { System.alloc(layout) } } else { ptr::null_mut() }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        if admit(layout.size()) { unsafe { System.alloc_zeroed(layout) } } else { ptr::null_mut() }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

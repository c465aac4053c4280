//! Reading chains and arrays in a program's memory.

use std::{ffi::c_void, slice};

use crate::vk::{self, Header, Tagged};

/// The most structs that one chain may have. It also stops a chain that loops.
pub const MAX_CHAIN: usize = 64;

/// The sType and address of each struct in a chain, up to one past the limit.
///
/// # Safety
/// `next` must be null or lead to a valid chain, for as long as the iterator is used.
pub unsafe fn chain(mut next: *const c_void) -> impl Iterator<Item = (u32, *const c_void)> {
    let links = std::iter::from_fn(move || {
        // SAFETY: the caller's promise.
        let header = unsafe { next.cast::<Header>().as_ref() }?;
        Some((header.s_type, std::mem::replace(&mut next, header.p_next)))
    });
    links.take(MAX_CHAIN + 1)
}

/// The first `T` in a chain.
///
/// # Safety
/// `next` must be null or lead to a chain that is valid for `'a`.
pub unsafe fn find<'a, T: Tagged>(next: *const c_void) -> Option<&'a T> {
    // SAFETY: the caller's promise, and the sType says that the struct is a `T`.
    unsafe { chain(next).find(|&(s_type, _)| s_type == T::S_TYPE).map(|(_, it)| &*it.cast()) }
}

/// An array, which is empty if its pointer is null.
///
/// # Safety
/// Unless `count` is zero, `first` must be null or be valid for `count` elements for `'a`.
pub unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    if count == 0 || first.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(first, count as usize) }
}

/// All the flags in force for a pipeline: those of a chained flags2 struct, or else `flags`.
///
/// # Safety
/// `info` must point at a graphics, compute or ray-tracing create-info with a valid chain.
pub unsafe fn pipeline_flags(info: *const c_void) -> u64 {
    /// The members with which all three kinds of pipeline create-info begin.
    #[repr(C)]
    struct Start {
        header: vk::Header,
        flags: u32,
    }
    // SAFETY: the caller's promise.
    unsafe {
        let start = &*info.cast::<Start>();
        find::<vk::PipelineCreateFlags2CreateInfo>(start.header.p_next)
            .map_or(start.flags.into(), |wide| wide.flags)
    }
}

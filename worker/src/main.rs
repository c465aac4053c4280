//! The `vkwarm-worker` executable, which only `vkwarm` starts.
#![allow(unsafe_code)]

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod mmap;

// mimalloc's `malloc` takes the place of the C library's, for the driver and the validator too.
// They spend about a tenth of their time allocating.
#[cfg(target_os = "linux")]
use libmimalloc_sys as _;

fn main() -> std::process::ExitCode {
    // SAFETY: nothing has opened a file or started a thread yet.
    unsafe { vkwarm_worker::serve() }
}

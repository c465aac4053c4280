//! The `vkwarm-worker` executable, which only `vkwarm` starts.
#![allow(unsafe_code)]

fn main() -> std::process::ExitCode {
    // SAFETY: nothing has opened a file or started a thread yet.
    unsafe { vkwarm_worker::serve() }
}

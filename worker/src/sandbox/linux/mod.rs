//! Confines this process before it loads a driver.
//!
//! Landlock decides which files can be opened and seccomp which system calls can be made. Both
//! pass to every thread that starts later, and neither can be undone.

mod allowed_paths;
#[cfg(target_arch = "x86")]
mod i386;
mod landlock_rules;
mod libraries;
mod lookup;
mod manifests;
mod seccomp_filter;

use std::path::PathBuf;

use vkwarm_platform::this_process;
use vkwarm_protocol::worker::DEBUGGED_VARIABLE;

use crate::environment::Environment;

/// Confines the process, which must still have one thread. Returns what could not be confined.
pub fn enter(environment: &Environment, writable: &[PathBuf]) -> Vec<String> {
    let grants = allowed_paths::grants(&|name| environment.get(name), writable);
    let steps = [
        (
            "core dumps are possible",
            match environment.get(DEBUGGED_VARIABLE) {
                Some(_) => {
                    this_process::allow_debugger();
                    Err("a debugger needs to read its memory".into())
                }
                None => this_process::forbid_core_dumps().map_err(|error| error.to_string()),
            },
        ),
        (
            "files are not confined",
            landlock_rules::confine(&grants).map_err(|error| error.to_string()),
        ),
        ("the network and new programs are not blocked", filter_system_calls()),
    ];
    steps.into_iter().filter_map(|(gap, step)| Some(format!("{gap}: {}", step.err()?))).collect()
}

fn filter_system_calls() -> Result<(), String> {
    seccomp_filter::filter().map_err(|error| format!("seccomp: {error}"))
}

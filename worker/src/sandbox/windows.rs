//! Completes and checks the sandbox. The coordinator has given this process its token and its job.

use std::path::PathBuf;

use vkwarm_platform::{machine, this_process, token};

use crate::environment::Environment;

/// Confines the process. Returns what could not be confined.
pub fn enter(_environment: &Environment, _writable: &[PathBuf]) -> Vec<String> {
    let steps = [
        ("a crash can show a dialog", this_process::forbid_core_dumps()),
        ("new programs are not blocked", token::forbid_child_processes()),
    ];
    if machine::is_wine() {
        return vec!["nothing is confined: Wine does not enforce Windows' restrictions".into()];
    }
    let gaps = steps.into_iter().filter_map(|(gap, step)| Some(format!("{gap}: {}", step.err()?)));
    let can_write = "files are not confined: the process does not have low integrity";
    gaps.chain((!token::has_low_integrity()).then(|| can_write.into())).collect()
}

//! Runs the target that `VKWARM_FUZZ_TARGET` names under libFuzzer. `scripts/fuzz` starts it.

#![no_main]

use std::{env, fs, path::PathBuf, sync::LazyLock};

use libfuzzer_sys::fuzz_target;
use vkwarm_parser_checks::Target;

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("VKWARM_FUZZ_TARGET").unwrap_or_default();
    Target::named(&name).expect("VKWARM_FUZZ_TARGET names a target")
});

fn write_starts() {
    let Some(folder) = env::var_os("VKWARM_FUZZ_STARTS").map(PathBuf::from) else { return };
    for (number, start) in (TARGET.starts)().iter().enumerate() {
        fs::write(folder.join(format!("start-{number}")), start).expect("the folder is writable");
    }
}

fuzz_target!(init: write_starts(), |input: &[u8]| {
    TARGET.check(input);
});

//! What the end-to-end tests share: real drivers, an empty home, and the built programs.
//!
//! Cargo does not build other packages' programs for a test, so `cargo build --workspace` must
//! come first. `scripts/test` does both.
//!
//! A test that needs data or a tool that a machine may lack is `#[ignore]`d, and has `with_` and
//! that need in its path, as in `with_corpus`. `scripts/test` selects such tests by those names.

mod browser;
mod clients;
mod damage;
mod display;
mod drivers;
mod game;
mod machine;
mod player;
mod processes;
mod ran;
mod s3;

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

pub use browser::Browser;
pub use clients::{Client, Direct3d, RealGame};
pub use damage::damage_object;
pub use display::Display;
pub use drivers::Driver;
pub use game::{Game, Launched, Listening};
pub use machine::Machine;
pub use player::Player;
pub use ran::{Ran, Run, Running};
pub use s3::S3;

/// A file of the project, by its path from the top folder.
pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// A program or library of this workspace, as last built.
pub fn built(name: &str) -> PathBuf {
    let test = env::current_exe().unwrap();
    let path = test.parent().unwrap().with_file_name(name);
    assert!(path.exists(), "{} is missing: run `cargo build --workspace`", path.display());
    path
}

/// A program or library, as `scripts/test-i686` last built it.
pub fn built_for_i686(name: &str) -> PathBuf {
    let test = env::current_exe().unwrap();
    let path = test.ancestors().nth(3).unwrap().join("i686-unknown-linux-gnu/debug").join(name);
    assert!(path.exists(), "{} is missing: run scripts/test-i686", path.display());
    path
}

/// `long` where `VKWARM_LONG_TESTS` is set, and else `quick`.
pub fn quick_or_long<T>(quick: T, long: T) -> T {
    if env::var_os("VKWARM_LONG_TESTS").is_some() { long } else { quick }
}

/// The folder of real captures. Panics if `VKWARM_CORPUS` is not set.
pub fn corpus() -> PathBuf {
    env::var_os("VKWARM_CORPUS").expect("VKWARM_CORPUS must name a folder of real captures").into()
}

/// The folder of real clients' recordings. Panics if `VKWARM_RECORDINGS` is not set.
pub fn recordings() -> PathBuf {
    env::var_os("VKWARM_RECORDINGS").expect("VKWARM_RECORDINGS must name a folder").into()
}

/// A program that `scripts/setup` installs outside the system's folders, by its path from there.
pub fn test_tool(path: &str) -> PathBuf {
    let tools = env::var_os("VKWARM_TEST_TOOLS").unwrap_or("/var/tmp/vkwarm-test-tools".into());
    Path::new(&tools).join(path)
}

/// Waits for `condition`. The limit is only there so that a broken test ends.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened that {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// Checks that the counts of a `precompile` report add up, that those named are as `expected`, and
/// that all others are 0.
#[track_caller]
pub fn assert_counts(report: &serde_json::Value, expected: &[(&str, u64)]) {
    let names = "compiled from_store unsupported invalid failed crashed stalled pending".split(' ');
    let counts = names.map(|name| (name, report[name].as_u64().expect(name)));
    let found: BTreeMap<_, _> = counts.filter(|&(_, count)| count > 0).collect();
    assert_eq!(found, expected.iter().copied().collect(), "in {report:#}");
    assert_eq!(report["total"], found.values().sum::<u64>(), "in {report:#}");
}

/// Whether the process `pid` exists, and is no zombie.
pub fn is_alive(pid: u32) -> bool {
    let status = fs::read_to_string(format!("/proc/{pid}/status"));
    status.is_ok_and(|status| !status.contains("State:\tZ"))
}

//! The `vkwarm` commands, from outside.

mod app_names;
mod bad_input;
mod battery;
mod bits32;
mod budgets;
mod bundles;
mod compaction;
mod complete_counts;
mod daemon;
mod driver_cache;
mod examples;
mod execute;
mod faults;
mod follow;
mod forget;
mod identities;
mod launch;
mod launch_upkeep;
mod loader;
mod locks;
mod odd_paths;
mod output_errors;
mod outputs;
mod packages;
mod plan;
mod precompile;
mod quick_first;
mod quotas;
mod repair;
mod repro;
mod run_target;
mod seeds;
mod shards;
mod sharing;
mod steam_folders;
mod targets;
mod unreadable;
mod with_corpus;

use vkwarm_bench::Options;
use vkwarm_tests::{Driver, Machine};

/// A machine with `a.foz`, an archive of this many compute pipelines.
fn machine_with(driver: Driver, pipelines: u64) -> Machine {
    let machine = Machine::new(driver);
    machine.generate("a.foz", &Options { family_size: 1000, ..Options::compute(pipelines) });
    machine
}

/// How many pipelines of the only cache have a result for its only stamp.
fn ready(machine: &Machine) -> u64 {
    use vkwarm_tests::Run;
    machine.vkwarm("status").json(0)["caches"][0]["stamps"][0]["ready"].as_u64().unwrap_or(0)
}

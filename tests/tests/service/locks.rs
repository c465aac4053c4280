//! Waiting for a lock that another process keeps.

use std::{fs, process};

use rustix::process::Signal;
use vkwarm_bench::Options;
use vkwarm_cache_format::Writer;
use vkwarm_tests::{Driver, Run, assert_counts, eventually};

use crate::machine_with;

fn this_process() -> String {
    format!("process {} (`service", process::id())
}

#[test]
fn a_wait_names_the_holder_and_ends_with_the_time_budget_or_a_signal() {
    let machine = machine_with(Driver::Radv25, 3);
    machine.vkwarm("precompile a.foz").exits(0);
    machine.generate("b.foz", &Options { seed: 2, ..Options::compute(2) });
    let writer = Writer::open(machine.cache("default")).unwrap();
    let commands = ["compact", "forget --app default", "precompile b.foz"];
    let waiting = commands.map(|command| machine.vkwarm(command).start());

    // The quota makes the run want the lock once more, after its budget is spent.
    fs::create_dir(machine.path("other")).unwrap();
    fs::write(machine.path("other/config.toml"), "[disk]\ncache_quota = 1").unwrap();
    let mut budgeted = machine.vkwarm("precompile b.foz --time-budget 0.1 --cache");
    budgeted.arg(machine.cache("default")).env("VKWARM_HOME", machine.path("other"));
    budgeted.exits(0).says(&this_process()).says("not have been read to their end");

    for command in waiting {
        eventually("it names the holder", || command.stderr().contains(&this_process()));
        command.signal(Signal::TERM);
        assert!(!command.wait().status.success());
    }
    drop(writer);
    assert_counts(&machine.vkwarm("precompile").json(0), &[("from_store", 3)]);
}

#[test]
fn a_change_of_the_settings_names_a_holder_that_keeps_their_lock() {
    let machine = machine_with(Driver::Radv25, 1);
    fs::create_dir(machine.path("vkwarm")).unwrap();
    let folder = fs::File::open(machine.path("vkwarm")).unwrap();
    folder.lock().unwrap();
    machine.vkwarm("remote unset --app game").exits(1).says(&this_process());
}

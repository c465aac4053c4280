//! A launch's counts are true, or its report says that they may be short.

use std::{fs, io::Write, process::Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use vkwarm_cache_format::Folder;
use vkwarm_protocol::launch::Launch;
use vkwarm_tests::{Driver, Machine, Run, built, eventually};

use crate::launch::{launch, report};

/// Has a program create three pipelines that are reported, then five that cannot be if
/// `loses_reports`, and kills it. Returns the launch's report.
fn killed_launch(machine: &Machine, loses_reports: bool) -> Value {
    let mut command = machine.vkwarm("run --app g --no-warmup --report report.json -- sh -c");
    command.arg("echo $$ >pid; exec \"$0\" listen >answers").arg(built("vkwarm-test-program"));
    let mut game = command.stdin(Stdio::piped()).start();
    let mut input = game.child.stdin.take().unwrap();
    writeln!(input, "0 3").unwrap();
    let launches = Folder::of(machine.cache("g")).path().join("launches");
    let folder = || Some(fs::read_dir(&launches).ok()?.next()?.ok()?.path());
    let read = || Launch::read(&folder()?).ok();
    eventually("three are reported", || read().is_some_and(|it| it.counts().recorded == 3));
    if loses_reports {
        // A folder in the place of the report's draft makes each later write fail.
        let name = read().unwrap().devices.pop_first().unwrap().0;
        let draft = folder().unwrap().join(format!("draft-{name}"));
        eventually("no draft is being written", || fs::create_dir(&draft).is_ok());
        writeln!(input, "3 5").unwrap();
        let answers = || fs::read_to_string(machine.path("answers")).unwrap().lines().count();
        eventually("the program has them", || answers() == 2);
    }
    let pid = fs::read_to_string(machine.path("pid")).unwrap().trim().parse().unwrap();
    kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL).unwrap();
    game.wait().says("died of signal 9");
    report(machine)
}

#[test]
fn a_signal_that_loses_no_count_leaves_the_report_complete() {
    let machine = Machine::new(Driver::Radv25);
    assert_eq!(killed_launch(&machine, false)["complete"], true);
    machine.vkwarm("check report.json --max-misses 3").exits(0);
}

#[test]
fn lost_counts_are_named_and_fail_the_check_unless_the_report_has_no_such_field() {
    let machine = Machine::new(Driver::Radv25);
    let mut report = killed_launch(&machine, true);
    assert_eq!((&report["complete"], &report["created"]), (&false.into(), &3.into()));
    assert!(report["explanation"].to_string().contains("incomplete: they lack 5 "), "{report:#}");
    machine.vkwarm("check report.json --max-misses 99").exits(1).says("incomplete");

    report.as_object_mut().unwrap().remove("complete");
    fs::write(machine.path("report.json"), report.to_string()).unwrap();
    machine.vkwarm("check report.json --max-misses 99").exits(0);
}

#[test]
fn every_way_to_create_a_pipeline_leaves_the_report_complete() {
    let machine = Machine::new(Driver::Radv25);
    for arguments in ["cases", "fork 4", "--no-destroy devices 2"] {
        assert_eq!(launch(&machine, "--no-warmup", arguments)["complete"], true, "{arguments}");
    }
}

#[test]
fn only_what_reached_the_part_counts_as_recorded() {
    let machine = Machine::new(Driver::Radv25);
    let mut command = machine.vkwarm("run --no-warmup --report report.json -- sh -c");
    command.arg("ulimit -f 40; exec \"$0\" compute 120 >/dev/null");
    command.arg(built("vkwarm-test-program")).env("MESA_SHADER_CACHE_DISABLE", "true").exits(0);
    let (report, status) = (report(&machine), machine.vkwarm("status").json(0));
    let kept = status["caches"][0]["pipelines"].as_u64().unwrap();
    let drops: u64 = report["drops"].as_object().unwrap().values().flat_map(Value::as_u64).sum();
    assert!((1..120).contains(&kept), "{report:#}");
    assert_eq!([&report["recorded"], &report["learned"]], [kept; 2]);
    assert_eq!((drops, &report["complete"]), (120 - kept, &true.into()));
}

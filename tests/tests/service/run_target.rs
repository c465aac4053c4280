//! `vkwarm run --target`.

use std::fs;

use vkwarm_tests::{Driver, Machine, Run, built};

use crate::launch::run;

#[test]
fn a_target_chooses_the_warm_ups_driver_and_leaves_the_programs_environment_alone() {
    let mut machine = Machine::new(Driver::Radv25Navi31);
    let exported = machine.vkwarm("doctor --export-target").exits(0).stdout;
    fs::write(machine.path("cards.toml"), &exported).unwrap();
    let name = exported.split("[target.").nth(1).unwrap().split(']').next().unwrap();
    machine.install(Driver::Radv25);

    // Only the program and the target know of this GPU.
    let launch = |flags: &str| {
        let mut command = machine.vkwarm(&format!("run --json {flags} -- sh -c"));
        let script =
            r#"echo "had $RADV_FORCE_FAMILY" >&2; RADV_FORCE_FAMILY=navi31 "$0" compute 3 >&2"#;
        let ran = command.arg(script).arg(built("vkwarm-test-program")).exits(0);
        ran.says("had navi21").json()["hits"].clone()
    };
    assert_eq!(launch("--app g --no-warmup"), 0);
    assert_eq!(launch("--app g --wait 60"), 0);
    assert_eq!(launch(&format!("--app g --wait 60 --target {name} --targets cards.toml")), 3);
}

#[test]
fn a_mistaken_target_is_named_and_the_program_is_still_recorded() {
    let machine = Machine::new(Driver::Radv25);
    fs::write(machine.path("targets.toml"), "[target.real]").unwrap();
    let ran = run(&machine, "--target typo --wait 60", "compute 2").exits(0);
    ran.says("no warm-up: targets.toml has no target \"typo\"").says("2 never seen before");
}

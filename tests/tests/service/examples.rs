//! The examples for schedulers. `scripts/try-slurm` runs the first on a real Slurm.

use std::{env, fs, os::unix::fs::PermissionsExt};

use vkwarm_tests::{Driver, Machine, Run, assert_counts, built, project_file};

use crate::{machine_with, targets::add_target};

/// Runs a job at once, or each task of an array with the variables that Slurm would set.
const SBATCH: &str = r#"#!/bin/bash -e
last=0
while [[ $1 == -* ]]; do [[ $1 != --array=* ]] || last=${1##*-}; shift; done
for id in $(seq 0 "$last"); do
    SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=$id SLURM_ARRAY_TASK_COUNT=$((last + 1)) "$@" >&2
done
echo '7;cluster'
"#;

/// A machine with the examples' inputs and targets, and `vkwarm` and `sbatch` on its path.
fn builder() -> Machine {
    let mut machine = machine_with(Driver::Lavapipe, 4);
    add_target(&machine, "navi21", Driver::Radv25);
    add_target(&machine, "navi31", Driver::Radv25Navi31);
    fs::write(machine.path("sbatch"), SBATCH).unwrap();
    fs::set_permissions(machine.path("sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
    let own = [machine.path(""), built("vkwarm").with_file_name("")];
    let path = env::var_os("PATH").unwrap();
    machine.set("PATH", env::join_paths(own.into_iter().chain(env::split_paths(&path))).unwrap());
    machine.vkwarm("key generate key").exits(0);
    machine
}

#[test]
fn the_slurm_example_publishes_what_leaves_a_player_nothing_to_compile() {
    let mut machine = builder();
    machine.set("SHARDS", "2");
    let mut example = machine.command(project_file("examples/slurm.sh"));
    example.args(["game", "bundles", "key", "a.foz"]).exits(0).says("2 of 2 shards");
    assert_a_player_compiles_nothing(&machine);
}

#[test]
fn the_commands_of_the_kubernetes_example_do_so_too() {
    let mut machine = builder();
    let jobs = fs::read_to_string(project_file("examples/kubernetes.yaml")).unwrap();
    let jobs = (jobs.replace("/work/", "").replace("game.seed", "a.foz"))
        .replace("s3://example-bucket/vkwarm", "bundles");
    let script = |job: usize| {
        let lines = jobs.split("- |\n").nth(job).unwrap().lines();
        lines.take_while(|line| line.starts_with(&" ".repeat(14))).collect::<Vec<_>>().join("\n")
    };
    for index in 0..4 {
        let mut pod = machine.command("sh");
        pod.env("JOB_COMPLETION_INDEX", index.to_string()).args(["-ec", &script(1)]).exits(0);
    }
    machine.set("VKWARM_SIGNING_KEY", fs::read_to_string(machine.path("key")).unwrap());
    machine.command("sh").args(["-ec", &script(2)]).exits(0).says("4 of 4 shards");
    assert_a_player_compiles_nothing(&machine);
}

fn assert_a_player_compiles_nothing(machine: &Machine) {
    let key = machine.vkwarm("key show key").exits(0).stdout;
    let player = Machine::new(Driver::Radv25Navi31);
    player.vkwarm("key trust --app game").arg(key.trim()).exits(0);
    player.vkwarm("pull --app game").arg(machine.path("bundles")).exits(0);
    assert_counts(&player.vkwarm("precompile").json(0), &[("from_store", 4)]);
}

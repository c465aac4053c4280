//! Building for the drivers that a file names.

use std::{env, fs, io::Write, path::PathBuf, process::Command};

use rustix::process::Signal;
use serde_json::Value;
use vkwarm_bench::Options;
use vkwarm_tests::{Driver, Machine, Run, assert_counts, eventually, project_file};

use crate::machine_with;

/// Appends to the machine's `targets.toml` what a machine with `driver` exports as `name`.
pub fn add_target(machine: &Machine, name: &str, driver: Driver) {
    let exported = Machine::new(driver).vkwarm("doctor --export-target").arg(name).exits(0);
    let file = fs::File::options().create(true).append(true).open(machine.path("targets.toml"));
    file.unwrap().write_all(exported.stdout.as_bytes()).unwrap();
}

fn edit_targets(machine: &Machine, old: &str, new: &str) {
    let text = fs::read_to_string(machine.path("targets.toml")).unwrap();
    assert!(text.contains(old), "{text}");
    fs::write(machine.path("targets.toml"), text.replacen(old, new, 1)).unwrap();
}

#[test]
fn exported_targets_are_built_whatever_the_callers_own_driver() {
    let mut machine = machine_with(Driver::Lavapipe, 3);
    add_target(&machine, "big card", Driver::Radv25Navi31);
    add_target(&machine, "old", Driver::Radv22);
    machine.set("RADV_PERFTEST", "cswave32");
    machine.set("RADV_FORCE_FAMILY", "polaris10");
    let all = machine.vkwarm("precompile a.foz --all-targets").json(0);
    assert_counts(&all, &[("compiled", 6)]);
    assert_eq!(all["targets"][0]["target"], "big card");
    assert_eq!(all["targets"][1]["backend"], "pipeline-cache");
    assert_eq!(machine.vkwarm("verify --target old").json(0)["loaded"], 3);
    assert_eq!(machine.vkwarm("plan --target old").json(0)["done"], 3);

    machine.unset("RADV_PERFTEST");
    machine.install(Driver::Radv25Navi31);
    assert_counts(&machine.vkwarm("precompile").json(0), &[("from_store", 3)]);
}

#[test]
fn a_target_with_another_stamp_fails_by_its_field_and_the_others_are_built() {
    let machine = machine_with(Driver::Lavapipe, 2);
    add_target(&machine, "a", Driver::Radv25);
    add_target(&machine, "b", Driver::Radv25Navi31);
    machine.vkwarm("precompile a.foz --target a").exits(0);
    edit_targets(&machine, "driver_version = 1", "driver_version = 2");
    machine.vkwarm("precompile --target a").exits(3).says("driver_version is 0x");
    let all = machine.vkwarm("precompile --all-targets").json(3);
    assert!(all["targets"][0]["error"].as_str().unwrap().contains("driver_version"));
    assert_counts(&all["targets"][1], &[("compiled", 2)]);
}

#[test]
fn a_wrong_target_or_file_changes_nothing() {
    let machine = machine_with(Driver::Radv25, 1);
    let refused = |flags: &str, text: &str| {
        machine.vkwarm(&format!("precompile a.foz {flags}")).exits(2).says(text);
        assert!(!machine.cache("default").exists());
    };
    refused("--all-targets", "--targets");
    fs::write(machine.path("targets.toml"), "[target.a]\nmanifest = 'gone.json'").unwrap();
    refused("--target b", "it has a");
    refused("--target a", "targets.toml, line 2");
    refused("--targets targets.toml", "--target");
    refused("--all-targets --targets a.foz", "a.foz, line 1");
}

#[test]
fn a_build_with_too_much_unsupported_fails() {
    let machine = Machine::new(Driver::Radv22);
    let options = Options { library_percent: 100, compute_percent: 0, ..Options::game(10) };
    machine.generate("a.foz", &options);
    let over = machine.vkwarm("precompile a.foz --max-unsupported 9").json(1);
    assert_counts(&over, &[("unsupported", 10)]);
    assert!(over["error"].as_str().unwrap().contains("--max-unsupported"));
    machine.vkwarm("precompile --max-unsupported 10").exits(1).says("no pipeline has a result");
    machine.generate("b.foz", &Options::compute(1));
    machine.vkwarm("precompile b.foz --max-unsupported 10").exits(0);
}

#[test]
fn a_signal_during_a_later_target_does_not_excuse_an_earlier_one() {
    let machine = Machine::new(Driver::Lavapipe);
    let options = Options { library_percent: 100, compute_percent: 0, ..Options::game(4) };
    machine.generate("a.foz", &Options { shader_steps: 2, ..options });
    add_target(&machine, "a", Driver::Radv22);
    add_target(&machine, "b", Driver::Radv25);
    machine.vkwarm("precompile a.foz --target b").exits(0);
    // The build waits at the second target, because the right to compile for its stamp is taken.
    let folders = fs::read_dir(machine.path("vkwarm/apps/default/cache.vkw.d/workers")).unwrap();
    let stamps = folders.flatten().filter(|it| it.file_name() != "scout");
    let locks = Vec::from_iter(stamps.map(|it| fs::File::open(it.path()).unwrap()));
    locks.iter().for_each(|folder| folder.lock().unwrap());
    let build = machine.vkwarm("precompile --all-targets --max-unsupported 0 --json").start();
    let holder = format!("compiles default: process {}", std::process::id());
    eventually("it waits", || build.stderr().contains(&holder));
    build.signal(Signal::TERM);
    let targets = &build.wait().json()["targets"];
    assert!(targets[0]["error"].as_str().unwrap().contains("--max-unsupported"), "{targets}");
    assert!(!targets[1].to_string().contains("--max-unsupported"), "{targets}");
}

#[test]
fn a_target_that_finds_no_driver_is_named_with_what_it_lacks() {
    let machine = machine_with(Driver::Lavapipe, 1);
    fs::write(machine.path("icd.json"), "{}").unwrap();
    let text = "[target.a]\nmanifest = 'icd.json'\n\
        environment = { LD_LIBRARY_PATH = 'gone', LD_PRELOAD = 'shim.so' }";
    fs::write(machine.path("targets.toml"), text).unwrap();
    let ran = machine.vkwarm("precompile a.foz --target a").exits(3);
    ran.says("warning: targets.toml, line 3").says("target \"a\" of targets.toml finds no driver");
    assert!(!ran.says("preload \"shim.so\"").stderr.contains("Install"), "{ran:?}");
}

#[test]
fn two_targets_with_one_stamp_are_warned_of() {
    let machine = machine_with(Driver::Lavapipe, 1);
    add_target(&machine, "a", Driver::Radv25);
    add_target(&machine, "b", Driver::Radv25);
    let mut build = machine.vkwarm("precompile a.foz --all-targets");
    build.exits(0).says("\"a\" and \"b\" have the same stamp");
}

/// Mesa's drm-shim for AMD's GPUs.
fn drm_shim() -> PathBuf {
    let drivers = env::var_os("VULKAN_DRIVERS_DIR").unwrap_or("/var/tmp/vulkan-drivers".into());
    let root = PathBuf::from(drivers).join("mesa25-shim");
    if !root.exists() {
        let mut unpack = Command::new(project_file("scripts/unpack-debs"));
        unpack.arg("--backports").arg(&root).arg("mesa-drm-shim").exits(0);
    }
    root.join("usr/lib/x86_64-linux-gnu/libamdgpu_noop_drm_shim.so")
}

/// A machine with navi31 as two targets: `shim` on the drm-shim, and `null` on the null device.
fn machine_with_shims(pipelines: u64) -> Machine {
    let machine = machine_with(Driver::Lavapipe, pipelines);
    let variables = Driver::Radv25.variables();
    let value = |name| &variables.iter().find(|it| it.0 == name).unwrap().1;
    let (manifest, libraries) = (value("VK_DRIVER_FILES"), value("LD_LIBRARY_PATH"));
    let target = |name: &str, variables: &str| {
        format!(
            "[target.{name}]\nmanifest = '{manifest}'\n[target.{name}.environment]\n\
            LD_LIBRARY_PATH = '{libraries}'\n{variables}\n"
        )
    };
    let shim = format!("LD_PRELOAD = {:?}\nAMDGPU_GPU_ID = 'navi31'", drm_shim());
    let text = target("shim", &shim) + &target("null", "RADV_FORCE_FAMILY = 'navi31'");
    fs::write(machine.path("targets.toml"), text).unwrap();
    machine
}

#[test]
fn a_preloaded_drm_shim_compiles_in_the_sandbox_and_shares_nothing_with_the_null_device() {
    let machine = machine_with_shims(3);
    let build = |target| -> Value {
        let command = "precompile a.foz --require-sandbox --stall-timeout 20 --target";
        machine.vkwarm(command).arg(target).json(0)
    };
    let (null, shim) = (build("null"), build("shim"));
    assert_counts(&shim, &[("compiled", 3)]);
    assert_eq!(null["stamp_fields"]["cache_uuid"], shim["stamp_fields"]["cache_uuid"]);
    assert_ne!(null["stamp"], shim["stamp"]);
    assert_eq!(machine.vkwarm("verify --target shim").json(0)["loaded"], 3);

    let card = machine.vkwarm("doctor --target shim --export-target card").exits(0).stdout;
    let null = card.replace("AMDGPU_GPU_ID", "RADV_FORCE_FAMILY").replace("LD_PRELOAD", "UNUSED");
    fs::write(machine.path("targets.toml"), null).unwrap();
    machine
        .vkwarm("precompile --target card --device 0")
        .exits(3)
        .says("device is 0x")
        .says("a null device never");
}

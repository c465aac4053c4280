//! `vkwarm inspect`, and the names of a pipeline in each command.

use serde_json::json;
use vkwarm_tests::{Driver, Machine, Run, assert_counts, built, eventually};

use crate::{crash, machine, rows};

fn launch(machine: &Machine, blend_factors: &[&str]) {
    machine
        .vkwarm("run --no-warmup --app game --")
        .arg(built("vkwarm-test-program"))
        .arg("blend")
        .args(blend_factors)
        .exits(0);
}

#[test]
fn a_miss_is_explained_by_the_blend_factor_in_which_it_differs() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, &["1"]);
    machine.vkwarm("precompile").exits(0);
    launch(&machine, &["1", "2", "3", "4", "5", "6"]);
    let report = machine.vkwarm("inspect").arg("blend 6").json(0);
    let field = "pColorBlendState.pAttachments[0].srcColorBlendFactor";
    assert_eq!(
        (&report["nearest"]["name"], &report["nearest"]["was_known_before"]),
        (&json!("blend 1"), &json!(true))
    );
    assert_eq!(
        report["nearest"]["differences"],
        json!([{"field": field, "this": "VK_BLEND_FACTOR_SRC_ALPHA", "other": "VK_BLEND_FACTOR_ONE"}])
    );
    assert_eq!(report["state"][field], "VK_BLEND_FACTOR_SRC_ALPHA");
    assert_eq!(
        report["state"]["pStages[VK_SHADER_STAGE_VERTEX_BIT].pSpecializationInfo.constant[0]"],
        "0x00000009"
    );
    assert_eq!(report["outcomes"][0]["outcome"], "pending");
    assert!(report["compiled"]["executables"][1]["statistics"]["VGPRs"].as_u64() > Some(0));
    machine
        .vkwarm("inspect")
        .arg("blend 6")
        .exits(0)
        .says("never seen before")
        .says(&format!("{field}: VK_BLEND_FACTOR_SRC_ALPHA here, VK_BLEND_FACTOR_ONE there"));
    assert_eq!(
        machine.vkwarm("inspect").arg("blend 1").json(0)["outcomes"][0]["outcome"],
        "compiled"
    );
}

#[test]
fn each_command_takes_each_name_of_a_pipeline() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, &["1", "2"]);
    let found = machine.vkwarm("inspect --no-compile").arg("blend 2").json(0);
    let (identity, hash) =
        (found["identity"].as_str().unwrap(), found["fossilize_hashes"][0].as_str().unwrap());
    assert_counts(&machine.vkwarm("precompile --only").arg("blend 2").json(0), &[("compiled", 1)]);
    for name in [
        "blend 2",
        identity,
        &identity[..10].to_uppercase(),
        hash,
        &hash[..8],
        &format!("0x{hash}"),
    ] {
        assert_eq!(machine.vkwarm("inspect --no-compile").arg(name).json(0)["identity"], identity);
        assert_eq!(machine.vkwarm("repro -o bug.foz").arg(name).json(0)["identity"], identity);
        assert_counts(&machine.vkwarm("precompile --only").arg(name).json(0), &[("from_store", 1)]);
    }
    assert_counts(&machine.vkwarm("precompile").json(0), &[("compiled", 1), ("from_store", 1)]);
    machine.vkwarm("inspect").arg("").exits(2).says("no pipeline");
}

#[test]
fn a_name_that_fits_several_pipelines_lists_them() {
    let machine = Machine::new(Driver::LabNvk);
    machine
        .vkwarm("run --no-warmup --")
        .arg(built("vkwarm-test-program"))
        .args(["stutters", "2", "--background", "0"])
        .exits(0);
    for command in [
        "inspect awaited",
        "repro awaited -o bug.foz",
        "precompile --only awaited",
        "stats --only awaited",
    ] {
        let ran = machine.vkwarm(command).exits(2);
        assert!(ran.stderr.matches("(compute \"awaited\")").count() >= 2, "{ran:?}");
    }
}

#[test]
fn an_archives_pipeline_is_found_by_the_hash_in_its_statistics_and_disassembled() {
    let mut machine = machine(Driver::Radv25);
    machine.vkwarm("stats a.foz -o s.csv").exits(0);
    let inspect = format!("inspect {} a.foz --disassemble", rows(&machine, "s.csv")[4][2]);
    machine.vkwarm(&inspect).exits(0).says("OpEntryPoint GLCompute").says("NIR").says("s_endpgm");
    assert_counts(
        &machine
            .vkwarm(&format!("precompile a.foz --only {}", rows(&machine, "s.csv")[1][2]))
            .json(0),
        &[("compiled", 1)],
    );
    machine.vkwarm(&format!("repro {} a.foz -o one.foz", rows(&machine, "s.csv")[4][2])).exits(0);
    machine.inject(&[crash()]);
    assert_counts(&machine.vkwarm("stats one.foz").json(1), &[("crashed", 1)]);
    machine
        .vkwarm(&inspect)
        .exits(1)
        .says("OpEntryPoint GLCompute")
        .says("crashed just now")
        .says("SIGSEGV");
    machine.set("VK_DRIVER_FILES", "/none.json");
    machine
        .vkwarm(&inspect.replace("--disassemble", ""))
        .exits(0)
        .says("it was not compiled")
        .says("pName=main");
}

#[test]
fn a_driver_with_no_statistics_still_compiles_and_disassembles() {
    let machine = Machine::new(Driver::Lavapipe);
    launch(&machine, &["1"]);
    machine
        .vkwarm("inspect --disassemble")
        .arg("blend 1")
        .exits(0)
        .says("OpEntryPoint Vertex")
        .says("compiled just now")
        .says("gives no statistics");
}

#[test]
#[ignore = "needs gdb"]
fn with_gdb_the_worker_waits_and_stops_just_before_it_compiles() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, &["1"]);
    let inspect = machine.vkwarm("inspect --wait-for-debugger").arg("blend 1").start();
    eventually("the worker waits", || inspect.stderr().contains("`gdb -p"));
    let worker = inspect.children()[0].to_string();
    assert!(inspect.stderr().contains(&format!("`gdb -p {worker}`")));
    let debugged = machine
        .command("gdb")
        .args(["-batch", "-p", &worker, "-ex", "continue", "-ex", "backtrace", "-ex", "detach"])
        .exits(0);
    debugged.says("\"compile\" received signal SIGTRAP").says("break_into_debugger");
    inspect.exits(0).says("compiled just now");
}

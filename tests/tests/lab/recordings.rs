//! Recordings of real clients, made on other machines and drivers.

use std::{fs, path::Path};

use vkwarm_tests::{Driver, Machine, Run, recordings};

/// What keeps a recording from compiling whole and loading, if anything does.
fn failure(file: &Path) -> Option<String> {
    // Zink's pipelines are made for the features of the driver that recorded them.
    let is_zinks = file.file_name().unwrap().to_string_lossy().starts_with("zink");
    let machine = Machine::new(if is_zinks { Driver::LabNvk } else { Driver::LabRadv });
    let built = machine.vkwarm("precompile -j 2 --json").arg(file).start().wait();
    let report = built.json();
    let (total, compiled) = (&report["total"], &report["compiled"]);
    if !built.status.success() || *total == 0 || compiled != total {
        let problem = &report["problems"][0];
        return Some(format!("{}: {compiled} of {total} compiled: {problem}", file.display()));
    }
    let verified = machine.vkwarm("verify -j 2 --json").start().wait();
    let is_loaded = verified.status.success() && verified.json()["loaded"] == *total;
    (!is_loaded).then(|| format!("{}: of {total}: {}", file.display(), verified.stdout))
}

#[test]
#[ignore = "needs real clients' recordings in VKWARM_RECORDINGS"]
fn with_recordings_every_recording_compiles_whole_and_loads() {
    let folder = recordings();
    let files: Vec<_> = fs::read_dir(&folder).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!files.is_empty(), "{} is empty", folder.display());
    let failures: Vec<_> = files.iter().filter_map(|file| failure(file)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[ignore = "needs VKWARM_RECORDINGS"]
fn with_recordings_nothing_that_is_derived_from_dxvk_with_and_without_heaps_crashes() {
    let seeds =
        ["dxvk-d3d11-heaps.seed", "dxvk-d3d11-nvk.seed"].map(|name| recordings().join(name));
    let machine = Machine::new(Driver::LabRadv);
    let recorded = machine.vkwarm("precompile --no-validate").args(&seeds).json(0)["total"].take();
    let report = machine.vkwarm("precompile --full --no-validate").json(0);
    assert!(
        report["total"].as_u64() > recorded.as_u64() && report["compiled"].as_u64() > Some(0),
        "{report:#}"
    );
}

//! `vkwarm stats` and `stats compare`.

use std::{collections::BTreeSet, env, fs};

use vkwarm_bench::Options;
use vkwarm_recipe::foz::{self, Inputs};
use vkwarm_tests::{Driver, Machine, Run, assert_counts, built, corpus, recordings};

use crate::{crash, machine, rows};

/// The heading and the rows, with only whether a pipeline's times are zero, and without two columns.
/// A stage takes no time if another thread happens to hold its shader. RADV's hash of its input covers
/// the unused bytes of specialization data, which a recipe holds as zeros.
fn comparable(machine: &Machine, name: &str) -> BTreeSet<Vec<String>> {
    let rows = rows(machine, name);
    assert_eq!(rows[0][8], "Driver pipeline hash");
    let are_zero =
        |times: &[String]| Vec::from_iter(times.iter().map(|it| (it == "0").to_string()));
    rows.iter()
        .map(|row| [&row[..3], &are_zero(&row[3..5]), &row[6..8], &row[9..]].concat())
        .collect()
}

#[test]
fn each_executable_has_a_row_under_its_archives_name_and_hash() {
    for driver in [Driver::Radv25, Driver::Radv22, Driver::LabNvk] {
        let machine = machine(driver);
        machine.generate("=b, c.foz", &Options { seed: 1, ..Options::game(12) });
        let report = machine.vkwarm("stats a.foz -o s.csv").arg("=b, c.foz").json(0);
        let rows = rows(&machine, "s.csv");
        assert_eq!(
            rows[0][..8].join(","),
            "Database,Pipeline type,Pipeline hash,PSO wall duration (ns),PSO duration (ns),Stage duration (ns),Executable name,Subgroup size"
        );
        assert!(rows[0].len() > 12 && rows.iter().all(|row| row.len() == rows[0].len()));
        assert_eq!(report["rows"], rows.len() - 1);
        assert!(rows.iter().all(|row| row[3] != "0" && row[4] != "0"), "on {driver:?}");
        let archive = &Inputs::find(&[machine.path("a.foz")]).unwrap().archives[0];
        let hashes =
            foz::pipeline_names(archive).unwrap().into_iter().map(|it| format!("{it:016x}"));
        let own = rows
            .iter()
            .filter(|row| row[0] == "a.foz" && row[1] == "COMPUTE")
            .map(|row| row[2].clone());
        assert_eq!(Vec::from_iter(own), Vec::from_iter(hashes), "on {driver:?}");
        assert!(rows.iter().any(|row| row[0] == "'=b, c.foz" && row[1] == "GRAPHICS"));
        assert!(!machine.path("vkwarm/apps").exists());
    }
}

#[test]
fn a_crash_costs_one_pipeline_and_no_stored_result() {
    let mut machine = machine(Driver::Radv25);
    machine.inject(&[]);
    machine.vkwarm("precompile a.foz").exits(0);
    let before = fs::read(machine.cache("default")).unwrap();
    machine.vkwarm("stats -o a.csv").exits(0);
    machine.inject(&[crash()]);
    let report = machine.vkwarm("stats -j 2 -o b.csv").json(1);
    assert_counts(&report, &[("compiled", 7), ("crashed", 1)]);
    assert_eq!((rows(&machine, "b.csv").len(), &*rows(&machine, "b.csv")[1][0]), (8, "default"));
    machine
        .vkwarm("stats --times")
        .exits(1)
        .says(&format!("{} crashed", report["problems"][0]["identity"].as_str().unwrap()));
    assert!(fs::read(machine.cache("default")).unwrap() == before);

    machine.vkwarm("stats compare a.csv b.csv").exits(0).says("only in A, 1 pipeline");
    machine.vkwarm("stats compare a.csv b.csv --max-regression 0").exits(1).says("B lacks 1");
    machine.vkwarm("stats compare b.csv a.csv --max-regression 0").exits(0);
}

#[test]
fn a_recorded_pipeline_keeps_its_hash_in_a_seed_and_an_archive() {
    let machine = Machine::new(Driver::Radv25);
    machine
        .vkwarm("run --no-warmup --app game --")
        .arg(built("vkwarm-test-program"))
        .args(["blend", "1", "2"])
        .exits(0);
    let hashes = |input: &str| {
        let piped = machine.vkwarm(&format!("stats {input}")).exits(0).stdout;
        BTreeSet::from_iter(
            piped.lines().skip(1).map(|row| row.split(',').nth(2).unwrap().to_owned()),
        )
    };
    let recorded = hashes("--app game");
    assert_eq!(recorded.len(), 2);
    for file in ["a.seed", "a.foz"] {
        machine.vkwarm(&format!("seed export -o {file}")).exits(0);
        assert_eq!(hashes(file), recorded);
    }
    machine.vkwarm("stats a.foz -o a.seed").exits(2).says("recordings");
}

#[test]
fn the_time_is_shown_by_pipeline_and_shader_even_on_a_driver_with_no_statistics() {
    let machine = machine(Driver::Lavapipe);
    machine.vkwarm("stats a.foz -o s.csv").exits(3).says("gives no statistics");
    assert!(!machine.path("s.csv").exists());
    let time = machine.vkwarm("stats a.foz --times --top 100").json(0)["compile_time"].take();
    let micros = |sort: &str| {
        Vec::from_iter(
            time[sort].as_array().unwrap().iter().map(|it| it["micros"].as_u64().unwrap()),
        )
    };
    assert!(micros("pipelines").len() == 8 && micros("pipelines").iter().rev().is_sorted());
    assert_eq!(
        [micros("pipelines").iter().sum::<u64>(), micros("shaders")[0]],
        [time["micros"].as_u64().unwrap(); 2]
    );
    assert_eq!(time["shaders"][0]["pipelines"], 8);
}

#[test]
fn two_compilers_differ_and_a_spreadsheets_copy_does_not() {
    let mut machine = machine(Driver::Radv25);
    machine.vkwarm("stats a.foz -o a.csv").exits(0);
    machine.set("ACO_DEBUG", "noopt");
    machine.vkwarm("stats a.foz -o b.csv").exits(0);
    let compare = |name: &str| {
        machine.vkwarm(&format!("stats compare a.csv {name} --max-regression Instructions=1"))
    };
    let found = compare("b.csv").json(1);
    let instructions =
        found["statistics"].as_array().unwrap().iter().find(|it| it["name"] == "Instructions");
    assert_eq!(instructions.unwrap()["hurt"], 8, "{found:#}");
    compare("b.csv").exits(1).says("failed: Instructions went from");

    let quoted = Vec::from_iter(
        rows(&machine, "b.csv").iter().map(|row| format!("\"{}\"\r\n", row.join("\",\""))),
    )
    .concat();
    let marked = format!("\u{feff}{quoted}");
    machine.write("utf8.csv", &marked);
    machine.write("utf16.csv", Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes)));
    assert_eq!([compare("utf8.csv").json(1), compare("utf16.csv").json(1)], [found.clone(), found]);
    machine.write("german.csv", quoted.replace(',', ";"));
    compare("german.csv").exits(2).says("semicolons");
    compare("a.foz").exits(2).says("a.foz");
    machine.vkwarm("stats compare a.csv b.csv --max-regression Speed=1").exits(2).says("VGPRs");
}

#[test]
#[ignore = "needs FOSSILIZE_REPLAY, VKWARM_CORPUS and VKWARM_RECORDINGS"]
fn the_rows_are_those_of_fossilize() {
    let replay =
        env::var_os("FOSSILIZE_REPLAY").expect("FOSSILIZE_REPLAY must name fossilize-replay");
    let machine = Machine::new(Driver::Radv25);
    let (mut equal, mut only_ours) = (0, 0);
    for archive in Inputs::find(&[corpus(), recordings().join("godot.foz")]).unwrap().archives {
        machine
            .command(&replay)
            .args(["--enable-pipeline-stats", "theirs.csv"])
            .arg(&archive.path)
            .exits(0);
        machine.vkwarm("stats -o ours.csv").arg(&archive.path).exits(0);
        let (ours, theirs) = (comparable(&machine, "ours.csv"), comparable(&machine, "theirs.csv"));
        assert_eq!(theirs.difference(&ours).next(), None, "in {}", archive.path.display());
        equal += theirs.len() - 1;
        only_ours += ours.len() - theirs.len();
    }
    println!("{equal} rows are equal, and {only_ours} more are of pipelines that Fossilize skips");
    assert!(equal > 1000);
}

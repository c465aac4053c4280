//! `vkwarm precompile`, when nothing goes wrong.

use std::{fs, io::Write};

use vkwarm_bench::Options;
use vkwarm_cache_format::{Outcome, Record, Snapshot, Writer};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::{Driver, Machine, Run, assert_counts, project_file};

use crate::{budgets::FOURTH_PIPELINE, machine_with};

#[test]
fn the_sample_is_compiled_once_and_loads_again_on_each_back_end() {
    for (driver, backend, loaded) in [
        (Driver::Radv25, "binary", 20),
        (Driver::Radv22, "pipeline-cache", 20),
        (Driver::Lavapipe, "driver-cache", 0),
    ] {
        let machine = Machine::new(driver);
        let precompile =
            || machine.vkwarm("precompile").arg(project_file("samples/sample.foz")).json(0);
        let first = precompile();
        assert_eq!(first["backend"], backend);
        assert_counts(&first, &[("compiled", 20)]);
        assert_counts(&precompile(), &[("from_store", 20)]);
        let verified = machine.vkwarm("verify").json(0);
        assert_eq!(["loaded", "rejected", "damaged"].map(|name| &verified[name]), [loaded, 0, 0]);
    }
}

#[test]
fn an_update_has_the_totals_of_a_full_plan() {
    // Mesa 22 supports no library, so the earlier totals have problems too.
    let machine = Machine::new(Driver::Radv22);
    let mut totals = Vec::new();
    for pipelines in [100, 110] {
        let options = Options { library_percent: 50, shader_steps: 2, ..Options::game(pipelines) };
        machine.generate("a.foz", &options);
        totals.push(machine.vkwarm("precompile a.foz --no-validate").json(0));
    }
    let fresh = machine.vkwarm("precompile a.foz --no-validate --app fresh").json(0);
    let [first, update] = &totals[..] else { unreachable!() };
    assert!(first["unsupported"] != 0 && update["from_store"] == first["compiled"], "{update:#}");
    for field in ["total", "unsupported", "pending", "problems"] {
        assert_eq!(update[field], fresh[field], "{field}");
    }
}

#[test]
fn libraries_and_their_links_are_stored() {
    let machine = Machine::new(Driver::Radv25);
    machine.generate(
        "a.foz",
        &Options { library_percent: 100, compute_percent: 0, shader_steps: 8, ..Options::game(30) },
    );
    assert_counts(&machine.vkwarm("precompile a.foz -j 3").json(0), &[("compiled", 30)]);
    assert_eq!(machine.vkwarm("verify").json(0)["loaded"], 30);
    let mut machine = machine;
    machine.install(Driver::Radv22);
    let older = machine.vkwarm("precompile").json(0);
    assert_counts(&older, &[("unsupported", 30)]);
    assert!(older["problems"][0]["reason"].as_str().unwrap().to_lowercase().contains("library"));
}

#[test]
fn the_driver_cache_back_end_warms_the_programs_own_cache_and_the_others_do_not() {
    let mut machine = machine_with(Driver::Radv25, 4);
    machine.unset("MESA_SHADER_CACHE_DISABLE");
    machine.vkwarm("precompile a.foz").exits(0);
    assert!(!machine.path("home/.cache").exists());

    assert_counts(&machine.vkwarm("precompile --backend driver-cache").json(0), &[("compiled", 4)]);
    let folders = fs::read_dir(machine.path("home/.cache")).unwrap().flatten();
    let is_the_drivers = |entry: fs::DirEntry| entry.file_name() != "vkwarm-marker";
    let entries = folders.flat_map(|folder| fs::read_dir(folder.path()).unwrap());
    assert!(entries.flatten().any(is_the_drivers));
    for driver in [Driver::Radv22, Driver::Lavapipe] {
        machine.install(driver);
        for command in
            ["precompile --backend driver-cache", "precompile --backend driver-cache --retry"]
        {
            fs::remove_dir_all(machine.path("home/.cache")).unwrap();
            assert_counts(&machine.vkwarm(command).json(0), &[("compiled", 4)]);
            assert!(
                fs::read_dir(machine.path("home/.cache/mesa_shader_cache"))
                    .unwrap()
                    .flatten()
                    .any(is_the_drivers)
            );
        }
    }
    machine.vkwarm("verify --backend driver-cache").exits(0).says("nothing to load");
}

#[test]
fn each_gpu_keeps_its_results() {
    let mut machine = machine_with(Driver::Radv25, 5);
    let mut stamps = Vec::new();
    for (driver, count) in [
        (Driver::Radv25, "compiled"),
        (Driver::Radv25Navi31, "compiled"),
        (Driver::Radv25, "from_store"),
    ] {
        machine.install(driver);
        let report = machine.vkwarm("precompile a.foz").json(0);
        assert_counts(&report, &[(count, 5)]);
        stamps.push(report["stamp"].clone());
    }
    assert!(stamps[0] != stamps[1] && stamps[0] == stamps[2]);
    let status = machine.vkwarm("status").json(0);
    assert_eq!(status["caches"][0]["stamps"].as_array().unwrap().len(), 2);
}

#[test]
fn a_cache_works_when_copied_and_needs_no_ledger() {
    let machine = machine_with(Driver::Radv25, 5);
    machine.vkwarm("precompile a.foz").exits(0);
    fs::copy(machine.cache("default"), machine.path("copy")).unwrap();
    fs::remove_dir_all(machine.path("vkwarm")).unwrap();
    assert_counts(&machine.vkwarm("precompile --cache copy").json(0), &[("from_store", 5)]);
}

#[test]
fn only_what_was_appended_to_an_archive_is_new() {
    let machine = machine_with(Driver::Radv25, 12);
    let whole = fs::read(machine.path("a.foz")).unwrap();
    let (start, end) = whole.split_at(whole.len() / 2);
    fs::write(machine.path("a.foz"), start).unwrap();
    let first = machine.vkwarm("precompile a.foz --json").exits(0).says("cut off").json();
    let early = first["compiled"].as_u64().unwrap();
    fs::File::options().append(true).open(machine.path("a.foz")).unwrap().write_all(end).unwrap();
    let second = machine.vkwarm("precompile a.foz").json(0);
    assert_counts(&second, &[("compiled", 12 - early), ("from_store", early)]);
}

#[test]
fn nothing_to_do_starts_no_worker_until_something_about_the_driver_changes() {
    let mut machine = machine_with(Driver::Radv25, 2);
    // One worker finds the driver and compiles. Any later one dies, which shows that there was one.
    let faults = [Fault::new(Point::CreateDevice, Effect::Crash).schedule("01")];
    let changes: [&dyn Fn(&mut Machine); 4] = [
        &|machine| machine.set("RADV_FORCE_FAMILY", "navi22"),
        &|machine| machine.set("RADV_PERFTEST", "cswave32"),
        &|machine| fs::write(machine.path("home/.drirc"), "<driconf/>").unwrap(),
        &|machine| {
            // As on systems where every file has the same time.
            let (library, draft) =
                (machine.path("lib/libvulkan_radeon.so"), machine.path("lib/new"));
            let time = fs::metadata(&library).unwrap().modified().unwrap();
            fs::copy(&library, &draft).unwrap();
            fs::File::open(&draft).unwrap().set_modified(time).unwrap();
            fs::rename(draft, library).unwrap();
        },
    ];
    let variables = Driver::Radv25.variables();
    let real = &variables.iter().find(|(name, _)| name == "LD_LIBRARY_PATH").unwrap().1;
    fs::create_dir(machine.path("lib")).unwrap();
    fs::copy(format!("{real}/libvulkan_radeon.so"), machine.path("lib/libvulkan_radeon.so"))
        .unwrap();
    machine.set("LD_LIBRARY_PATH", format!("{}:{real}", machine.path("lib").display()));
    for change in changes {
        let _ = fs::remove_dir_all(machine.path("vkwarm"));
        machine.set("RADV_FORCE_FAMILY", "navi21");
        machine.inject(&faults);
        machine.vkwarm("precompile a.foz").exits(0);
        assert_counts(&machine.vkwarm("precompile a.foz").json(0), &[("from_store", 2)]);
        change(&mut machine);
        machine.vkwarm("precompile a.foz").exits(3).says("did not start");
    }
}

#[test]
fn remembered_totals_are_those_of_a_full_look_and_hide_no_new_work() {
    let mut machine = machine_with(Driver::Radv25, 6);
    machine.inject(&[Fault::new(Point::Pipeline, Effect::Crash).on_constant(FOURTH_PIPELINE)]);
    let precompile = || machine.vkwarm("precompile a.foz --progress json --json").exits(1);
    precompile();
    let remembered = precompile();
    fs::remove_file(machine.path("vkwarm/ledger.sqlite")).unwrap();
    let looked = precompile();
    assert!(looked.stderr.contains("compiling") && !remembered.stderr.contains("compiling"));
    assert_eq!(remembered.json(), looked.json());

    let snapshot = Snapshot::open(machine.cache("default")).unwrap();
    let (variant, identity, _) =
        snapshot.outcomes().map(Result::unwrap).find(|it| it.2 == Outcome::Compiled).unwrap();
    let mut writer = Writer::open(machine.cache("default")).unwrap();
    writer.put(&Record::Outcome { variant, identity, outcome: Outcome::Withdrawn }).unwrap();
    writer.commit().unwrap();
    drop(writer);
    assert_counts(&precompile().json(), &[("compiled", 1), ("from_store", 4), ("crashed", 1)]);
}

#[test]
fn a_spent_time_budget_leaves_the_rest_pending() {
    let mut machine = machine_with(Driver::Radv25, 3);
    machine.inject(&[Fault::new(Point::Pipeline, Effect::Hang)]);
    let ran = machine.vkwarm("precompile a.foz --time-budget 1 --json").exits(0);
    assert_counts(&ran.says("time budget").json(), &[("pending", 3)]);
}

#[test]
fn progress_has_one_total_and_reaches_it() {
    let machine = machine_with(Driver::Radv25, 6);
    let ran = machine.vkwarm("precompile a.foz --progress json").exits(0);
    let mut lines: Vec<serde_json::Value> =
        ran.stderr.lines().flat_map(serde_json::from_str).collect();
    lines.retain(|line| line["task"] == "compiling");
    assert!(lines.iter().all(|line| line["total"] == 6));
    assert_eq!([&lines[0]["done"], &lines.last().unwrap()["done"]], [0, 6]);
}

#[test]
fn steams_folder_fills_a_cache_for_each_game() {
    let machine = Machine::new(Driver::Radv25);
    for (game, pipelines) in [("10", 2), ("20", 3), ("30", 0)] {
        let folder = format!("steamapps/shadercache/{game}/fozpipelinesv6");
        fs::create_dir_all(machine.path(&folder)).unwrap();
        machine.generate(&format!("{folder}/steam.FOZ"), &Options::compute(pipelines));
    }
    fs::write(machine.path("steamapps/shadercache/30/fozpipelinesv6/steam.FOZ"), "video").unwrap();
    assert_counts(&machine.vkwarm("precompile steamapps/shadercache").json(0), &[("compiled", 5)]);
    assert_counts(&machine.vkwarm("precompile --app steam-20").json(0), &[("from_store", 3)]);
    assert!(machine.cache("steam-10").exists() && !machine.cache("steam-30").exists());
}

#[test]
fn doctor_describes_the_driver_the_sandbox_and_the_layer() {
    let report = Machine::new(Driver::Radv22).vkwarm("doctor").json(0);
    assert_eq!(report["gpus"][0]["best_backend"], "pipeline-cache");
    assert_eq!(report["sandbox"]["whole"], true, "{report:#}");
    assert!(report["layer"].is_string());
}

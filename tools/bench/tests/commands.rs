//! The benchmarks' contenders, on real drivers. No time is judged here.

use std::process::Command;

use vkwarm_tests::{Client, Direct3d, Driver, Machine, RealGame, Run, project_file};

fn bench(machine: &Machine, arguments: &str) -> Command {
    let mut command = machine.command(env!("CARGO_BIN_EXE_vkwarm-bench"));
    command.args(arguments.split(' '));
    command
}

fn compiled_by_the_bare_loop(driver: Driver, generate: &str) -> String {
    let machine = Machine::new(driver);
    bench(&machine, &format!("generate it.foz {generate}")).exits(0);
    bench(&machine, "store it.foz it.vkw").exits(0);
    bench(&machine, "bare it.vkw 2").exits(0).stdout.trim().to_owned()
}

#[test]
fn the_sample_compiles_on_every_driver() {
    for driver in [Driver::Radv25, Driver::Radv22, Driver::Lavapipe] {
        assert_eq!(compiled_by_the_bare_loop(driver, "--preset sample"), "20", "{driver:?}");
    }
}

#[test]
fn generated_libraries_and_links_compile() {
    let generate = "--pipelines 60 --library-percent 90 --shader-steps 4";
    assert_eq!(compiled_by_the_bare_loop(Driver::Radv25, generate), "60");
}

#[test]
fn the_precompile_benchmark_gives_each_contender_the_same_work() {
    let machine = Machine::new(Driver::Radv25);
    let mut command = bench(&machine, "precompile --repeats 2");
    let ran = command.arg(project_file("samples/sample.foz")).exits(0);
    for (row, pipelines) in
        [("vkwarm cold  ", " 20"), ("vkwarm warm  ", " 0"), ("bare loop", " 20")]
    {
        let found = ran.stdout.lines().any(|it| it.starts_with(row) && it.ends_with(pipelines));
        assert!(found, "no {row} in\n{}", ran.stdout);
    }
    ran.says("vkwarm cold / bare loop").says("FOSSILIZE_REPLAY is not set");
}

#[test]
fn the_bundle_benchmark_has_a_number_for_every_figure() {
    let machine = Machine::new(Driver::Radv25);
    let mut command = bench(&machine, "bundle --repeats 1");
    let ran = command.arg(project_file("samples/sample.foz")).exits(0);
    ran.says("compile / pull from loopback").says("1 pipelines go and 1 come");
    assert!(!ran.stdout.contains("NaN") && ran.stdout.matches("% of the bundle").count() == 2);
}

#[test]
fn a_contender_that_fails_ends_the_benchmark_with_its_message() {
    let machine = Machine::new(Driver::Lavapipe);
    bench(&machine, "import absent.foz").exits(1).says("absent.foz: cannot be read");
}

#[test]
fn the_serve_benchmark_has_a_number_for_every_figure() {
    let machine = Machine::new(Driver::Radv25);
    let ran = bench(&machine, "serve --pipelines 2 --others 5 --repeats 1").exits(0);
    assert!(!ran.says("served / bare load").stdout.contains("NaN"), "{}", ran.stdout);
}

#[test]
fn the_merge_benchmark_moves_every_result_in_every_step() {
    let machine = Machine::new(Driver::Radv25);
    let mut command = bench(&machine, "merge --results 100 --repeats 2");
    let ran = command.arg(project_file("samples/sample.foz")).exits(0);
    for (row, results) in [("parts  ", " 50"), ("join  ", " 100"), ("compaction  ", " 100")] {
        let found = ran.stdout.lines().any(|it| it.starts_with(row) && it.ends_with(results));
        assert!(found, "no {row} in\n{}", ran.stdout);
    }
}

#[test]
fn the_quick_first_benchmark_gives_figures_only_where_pipelines_are_swapped() {
    let line = "quick-first --pipelines 2 --repeats 1";
    let ran = bench(&Machine::new(Driver::Radv25), line).exits(0);
    assert!(!ran.says("a bind, with / without").stdout.contains("NaN"), "{}", ran.stdout);
    bench(&Machine::new(Driver::Lavapipe), line).exits(1).says("the driver-cache back end");
}

#[test]
fn the_frame_loop_refuses_figures_from_a_warm_up_that_did_nothing() {
    let mut machine = Machine::new(Driver::Radv25);
    machine.set("VKWARM_DISABLE", "1");
    let ran = bench(&machine, "frame-loop --repeats 1 --frames 10 --pipelines 1").exits(1);
    ran.says("beside / alone").says("the warm-up stored nothing");
}

#[test]
fn the_scale_benchmark_fills_caches_through_the_stand_in_and_draws_them() {
    let machine = Machine::new(Driver::Radv25);
    let ran = bench(&machine, "scale --sizes 20,60 --repeats 1 --plot it.svg").exits(0);
    assert!(!ran.says("/ creating a device").stdout.contains("NaN"), "{}", ran.stdout);
    assert!(std::fs::read_to_string(machine.path("it.svg")).unwrap().contains("coordinator"));
}

#[test]
fn the_update_benchmark_compiles_only_what_is_new() {
    let machine = Machine::new(Driver::Radv25);
    let ran = bench(&machine, "update --pipelines 100 --repeats 1").exits(0);
    assert!(ran.stdout.lines().any(|it| it.starts_with("1% more  ") && it.ends_with(" 1")));
}

#[test]
fn the_client_benchmark_has_a_number_for_every_figure_of_dxvk() {
    let client = RealGame::new(Driver::LabRadv, Client::Dxvk(Direct3d::V11));
    let mut command = bench(&client.game.machine, "client --repeats 1 --target lab --");
    let ran = command.arg(client.program()).exits(0);
    assert!(!ran.says("first frame, served / warm").stdout.contains("NaN"), "{}", ran.stdout);
}

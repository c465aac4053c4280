//! Record, precompile, and the next launch hits: on real compilers, with their own caches off.

use std::{collections::BTreeMap, env, fs, path::Path};

use vkwarm_cache_format::{Compiled, Outcome, Problem, Record, Snapshot, Source, Usage, Writer};
use vkwarm_protocol::launch::{Counts, LAYER_LIBRARY, LAYER_NAME, MissReason, variable};
use vkwarm_recipe::{Hash, foz};
use vkwarm_tests::{Driver, Game, Launched, Machine, Run, built};

const VALIDATION: &str = "VK_LAYER_KHRONOS_validation";

/// A game whose pipelines for `arguments` are compiled.
fn warm(driver: Driver, arguments: &str) -> Game {
    let game = Game::new(driver);
    let first = game.launch(arguments).counts;
    assert_eq!(first.hits, 0);
    assert_eq!(game.precompile(), first.recorded);
    game
}

#[track_caller]
fn assert_misses(counts: &Counts, reason: MissReason, count: u64) {
    assert_eq!(counts.miss_reasons, [(reason, count)].into(), "{counts:#?}");
}

fn passes(counts: &Counts) -> BTreeMap<&str, u64> {
    counts.pass_reasons.iter().map(|(reason, count)| (&**reason, *count)).collect()
}

/// The variant and identity of each result.
fn results(game: &Game) -> Vec<(Hash, Hash)> {
    let outcomes = Snapshot::open(game.cache()).unwrap().outcomes().map(Result::unwrap);
    outcomes.map(|(variant, identity, _)| (variant, identity)).collect()
}

fn put(game: &Game, record: Record) {
    let mut writer = Writer::open(game.cache()).unwrap();
    writer.put(&record).unwrap();
    writer.commit().unwrap();
}

const UNKNOWN: &str = "sType 1000999000 is not known in the chain of VkComputePipelineCreateInfo";

#[test]
fn binaries_serve_all_that_can_be_served() {
    let second = warm(Driver::Radv25, "cases").launch("cases");
    assert_eq!(second.ran.json()["cases"].as_object().unwrap().len(), 23);
    assert_eq!(second.ran.json()["refused"], 0, "a hit needs no compile");
    let counts = second.counts;
    assert_eq!((counts.hits, counts.misses, counts.recorded), (37, 0, 0), "{counts:#?}");
    let expected = [
        ("a fast link", 1),
        ("a library kept for link-time optimisation", 2),
        ("a library with no shaders", 4),
        (UNKNOWN, 1),
    ];
    assert_eq!(passes(&counts), expected.into());
}

#[test]
fn pipeline_cache_data_serves_on_an_older_driver() {
    let second = warm(Driver::Radv22, "cases").launch("cases");
    assert_eq!(second.ran.json()["refused"], 0, "a hit needs no compile");
    assert_eq!((second.counts.hits, second.counts.misses), (26, 0), "{:#?}", second.counts);
    assert_eq!(passes(&second.counts), [(UNKNOWN, 1)].into());
}

#[test]
fn a_driver_that_keeps_nothing_is_recorded_and_passed_through() {
    let counts = warm(Driver::Lavapipe, "cases").launch("cases").counts;
    assert_eq!(passes(&counts), [("the driver-cache back end", 35), (UNKNOWN, 1)].into());
}

#[test]
fn a_vulkan_1_0_program_with_no_extensions_is_served() {
    for driver in [Driver::Radv25, Driver::Radv22] {
        assert_eq!(warm(driver, "--bare compute 3").launch("--bare compute 3").counts.hits, 3);
    }
}

#[test]
fn a_program_with_its_own_binaries_is_left_alone() {
    let counts = warm(Driver::Radv25, "binaries 2").launch("binaries 2").counts;
    let expected = [
        ("the pipeline is made from the program's own binaries", 2),
        ("the program captures the compiler's output", 2),
    ];
    assert_eq!(passes(&counts), expected.into());
}

#[test]
fn a_batch_may_be_served_in_part() {
    let game = warm(Driver::Radv25, "cases batch derivatives early-return fail-on");
    let all = results(&game);
    for half in [0, 1] {
        for &(variant, identity) in all.iter().skip(half).step_by(2) {
            put(&game, Record::Outcome { variant, identity, outcome: Outcome::Withdrawn });
        }
        let counts = game.launch("cases batch derivatives early-return fail-on").counts;
        assert_eq!((counts.hits, counts.misses), (7, 7));
        assert_eq!(game.precompile(), 7);
    }
}

#[test]
fn a_launch_by_identifiers_alone_hits() {
    for driver in [Driver::Radv25, Driver::Radv22] {
        // The program's identifiers date from before the layer, which must learn them from code.
        let game = Game::new(driver);
        game.program("identifiers saved 5").env(variable::DISABLE, "1").exits(0);
        assert!(!game.reports().loaded);
        assert_eq!(game.launch("identifiers saved 5").counts.unknown_identifiers, 5);
        assert_eq!(game.precompile(), 5);
        let last = game.launch("identifiers saved 5");
        assert_eq!(last.ran.json()["refused"], 0);
        assert_eq!((last.counts.hits, last.counts.unknown_identifiers), (5, 0));
    }
}

#[test]
fn every_miss_has_its_reason() {
    let mut game = Game::new(Driver::Radv25);
    assert_misses(&game.launch("compute 2").counts, MissReason::NeverSeen, 2);
    Writer::open(game.cache()).unwrap().merge_all().unwrap();
    assert_misses(&game.launch("compute 2").counts, MissReason::NotCompiledYet, 2);
    game.precompile();

    let robust = game.launch("--robust compute 2").counts;
    assert_misses(&robust, MissReason::ProfileChanged, 2);
    assert_eq!(robust.changed_fields, [("robustBufferAccess".into(), 2)].into());
    assert_eq!(game.launch("--app-version 2 compute 2").counts.hits, 2);

    let (variant, identity) = results(&game)[0];
    let outcome = Outcome::Problem { problem: Problem::Crashed, reason: "SIGSEGV".into() };
    put(&game, Record::Outcome { variant, identity, outcome });
    assert_misses(&game.launch("compute 2").counts, MissReason::Quarantined, 1);

    game.machine.install(Driver::Radv25Navi31);
    assert_eq!(game.launch("compute 2").counts.miss_reasons[&MissReason::DriverChanged], 1);
}

#[test]
fn a_result_that_the_driver_rejects_is_replaced() {
    let game = warm(Driver::Radv22, "compute 2");
    let (variant, identity) = results(&game)[0];
    let mut compiled = Compiled::default();
    assert!(
        Snapshot::open(game.cache()).unwrap().result(variant, identity, &mut compiled).unwrap()
    );
    // The header now names another vendor, so the driver ignores the data.
    compiled.binaries[0].data[8] ^= 1;
    put(&game, Record::Result { variant, identity, compiled });
    assert_misses(&game.launch("compute 2").counts, MissReason::Rejected, 1);
    assert_eq!(game.precompile(), 1);
    assert_eq!(game.launch("compute 2").counts.hits, 2);
}

#[test]
fn a_damaged_result_never_reaches_the_driver_and_is_replaced() {
    let game = Game::new(Driver::Radv25);
    game.launch("--heavy compute 1");
    Writer::open(game.cache()).unwrap().merge_all().unwrap();
    let before = fs::read(game.cache()).unwrap().len();
    game.precompile();
    let mut bytes = fs::read(game.cache()).unwrap();
    // The binary is most of what compiling added.
    let middle = before.midpoint(bytes.len());
    bytes[middle] ^= 1;
    fs::write(game.cache(), bytes).unwrap();
    assert_misses(&game.launch("--heavy compute 1").counts, MissReason::Rejected, 1);
    assert_eq!(game.precompile(), 1);
    assert_eq!(game.launch("--heavy compute 1").counts.hits, 1);
}

#[test]
fn results_finished_during_play_become_hits() {
    let game = Game::new(Driver::Radv25);
    let mut program = game.listen();
    assert_eq!(program.create(0, 3).misses, 3);
    assert_eq!(game.precompile(), 3);
    assert_eq!(program.create(0, 3).hits, 3);
    program.end();
    assert_eq!(game.precompile(), 0);
    let usages = Snapshot::open(game.cache()).unwrap().usages().map(|it| it.unwrap().1);
    let history: BTreeMap<_, _> = usages.map(|usage| (usage.first_use, usage.uses)).collect();
    assert_eq!(history, [(0, 2), (1, 2), (2, 2)].into());
}

#[test]
fn the_drivers_cache_can_be_asked_first() {
    let mut game = warm(Driver::Radv25, "cases");
    game.settings.ask_driver_first = Some(true);
    let cold = game.launch("cases").counts;
    assert_eq!((cold.hits, cold.misses, cold.driver_cache_hits), (37, 0, 0));

    game.machine.unset("MESA_SHADER_CACHE_DISABLE");
    game.program("cases batch").env(variable::DISABLE, "1").exits(0);
    let counts = game.launch("cases batch own-cache").counts;
    assert_eq!((counts.hits, counts.driver_cache_hits), (6, 4));
}

#[test]
fn debug_names_reach_the_report_and_the_cache() {
    let game = Game::new(Driver::Radv25);
    let worst = game.launch("cases debug-name").counts.worst.remove(0);
    assert_eq!(worst.name.as_deref(), Some("heavy blur"));
    game.precompile();
    let usage = Snapshot::open(game.cache()).unwrap().usage(worst.identity.unwrap()).unwrap();
    assert_eq!(usage.unwrap().name, worst.name);
}

#[test]
fn hits_on_derived_pipelines_are_counted_apart() {
    let recorded = warm(Driver::Radv25, "compute 2");
    let (from, game) = (Snapshot::open(recorded.cache()).unwrap(), Game::new(Driver::Radv25));
    for (variant, identity) in results(&recorded) {
        let mut compiled = Compiled::default();
        assert!(from.result(variant, identity, &mut compiled).unwrap());
        put(&game, Record::Result { variant, identity, compiled });
    }
    for (it, source) in from.usages().zip([Source::Derived, Source::Seed]) {
        let (identity, mut usage) = it.unwrap();
        usage.source = source;
        put(&game, Record::Usage { identity, usage });
    }
    let counts = game.launch("compute 2").counts;
    assert_eq!((counts.hits, counts.derived_hits), (2, 1));
}

#[test]
fn with_no_record_it_serves_and_records_nothing() {
    let mut game = warm(Driver::Radv25, "compute 2");
    game.settings.no_record = true;
    let counts = game.launch("compute 4").counts;
    assert_eq!((counts.hits, counts.misses), (2, 2));
    assert_eq!(game.precompile(), 0);
}

/// Lets programs enable the layer by name, beside those whose manifests are in `others`.
fn make_explicit(game: &mut Game, others: &Path) {
    fs::remove_dir_all(game.machine.path("share")).unwrap();
    let folder = game.machine.path("explicit");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("vkwarm.json"), Game::manifest()).unwrap();
    game.machine.set("VK_LAYER_PATH", env::join_paths([&folder, others]).unwrap());
}

/// Uses the validation layer that is installed beside the driver.
fn assert_valid(driver: Driver) {
    let mut game = Game::new(driver);
    make_explicit(&mut game, Path::new("/usr/share/vulkan/explicit_layer.d"));
    let layers = format!("--layer {LAYER_NAME} --layer {VALIDATION}");
    game.launch(&format!("{layers} owners vkCreateComputePipelines")).ran.says(LAYER_LIBRARY);
    // These two cases are not valid Vulkan as far as the validation layer knows.
    let mut cases = "cases --skip unknown-struct,garbage".to_owned();
    if driver.is_in_lab() {
        // This case sets flags that are to be ignored, of which today's validation layer warns.
        cases += ",flags2";
    }
    let shader_objects = driver.is_in_lab().then_some("shader-objects 1");
    for scenario in [&cases, "--bare compute 1"].into_iter().chain(shader_objects) {
        for is_warm in [false, true] {
            let Launched { ran, counts } = game.launch(&format!("{layers} {scenario}"));
            let output = ran.stdout + &ran.stderr;
            assert!(!output.contains("Validation "), "{output}");
            assert_eq!(counts.misses == 0, is_warm && !driver.validation_changes_keys(&counts));
            game.precompile();
        }
    }
    game.launch(&format!("{layers} cases unknown-struct")).ran.says("Validation Error");
}

#[test]
fn the_validation_layer_is_quiet_beneath_ours_on_pipeline_cache_data() {
    assert_valid(Driver::Radv22);
}

#[test]
fn the_validation_layer_is_quiet_beneath_ours_on_radvs_binaries() {
    assert_valid(Driver::LabRadv);
}

#[test]
fn the_validation_layer_is_quiet_beneath_ours_on_nvks_binaries() {
    assert_valid(Driver::LabNvk);
}

#[test]
#[ignore = "needs Fossilize's layer, whose manifest is in FOSSILIZE_LAYER"]
fn what_fossilize_records_above_or_below_it_hits() {
    let manifests = env::var_os("FOSSILIZE_LAYER").expect("FOSSILIZE_LAYER");
    let with_fossilize = || {
        let mut game = Game::new(Driver::Radv25);
        make_explicit(&mut game, manifests.as_ref());
        fs::create_dir(game.machine.path("foz")).unwrap();
        game.machine.set("FOSSILIZE_DUMP_PATH", game.machine.path("foz/game"));
        game
    };
    for [above, below] in [[LAYER_NAME, "VK_LAYER_fossilize"], ["VK_LAYER_fossilize", LAYER_NAME]] {
        // Fossilize records no shader object, and nothing of a batch in which something was refused.
        let skipped = "fail-on,garbage,shader-object,unknown-struct";
        let arguments = format!("--layer {above} --layer {below} cases --skip {skipped}");
        let mut game = with_fossilize();
        game.settings.no_record = true;
        let first = game.launch(&arguments).counts;
        game.vkwarm("precompile foz").exits(0);
        let second = game.launch(&arguments).counts;
        assert_eq!((second.hits, second.misses), (first.misses, 0), "{above}: {second:#?}");
    }
}

#[test]
fn a_pipeline_that_went_through_a_foz_hits() {
    let recorded = warm(Driver::Radv25, "cases");
    let game = Game::new(Driver::Radv25);
    let from = Snapshot::open(recorded.cache()).unwrap();
    let profiles: Vec<_> = from.profiles().unwrap().into_values().map(|it| it.profile).collect();
    let select = |(identity, usage): (Hash, Usage)| foz::Selected {
        identity,
        foz_name: None,
        profiles: usage.profiles.into_iter().collect(),
    };
    let pipelines: Vec<_> = from.usages().map(|it| select(it.unwrap())).collect();
    let archive = fs::File::create(game.machine.path("game.foz")).unwrap();
    foz::export(archive, &profiles, &pipelines, |hash| from.object(hash)).unwrap();
    game.vkwarm("precompile game.foz").exits(0);
    let counts = game.launch("cases").counts;
    // The miss is the shader object, which a `.foz` cannot carry.
    assert_eq!((counts.hits, counts.misses), (36, 1), "{counts:#?}");
}

#[test]
fn run_learns_in_one_launch_and_hits_in_the_next() {
    let machine = Machine::new(Driver::Radv25);
    let launch = || {
        let mut command = machine.vkwarm("run --app game --wait 60 --report report.json --");
        command.arg(built("vkwarm-test-program")).arg("cases").exits(0);
        serde_json::from_slice::<serde_json::Value>(&fs::read(machine.path("report.json")).unwrap())
            .unwrap()
    };
    assert_eq!(launch()["created"], 45);
    let second = launch();
    assert_eq!((&second["hits"], &second["misses"]), (&37.into(), &0.into()), "{second:#}");
}

#[test]
fn a_launch_in_a_container_records_and_hits() {
    let game = Game::new(Driver::Radv25);
    let launch = || {
        let home = game.machine.path("");
        let mut command = game.command("bwrap");
        command.args([
            "--ro-bind",
            "/",
            "/",
            "--dev",
            "/dev",
            "--tmpfs",
            "/run",
            "--tmpfs",
            "/tmp",
        ]);
        let programs = built("vkwarm-test-program").with_file_name("");
        command.arg("--ro-bind").args([&programs, &programs]).arg("--bind").args([&home, &home]);
        game.finish(command.arg(built("vkwarm-test-program")).arg("cases").exits(0)).counts
    };
    let first = launch();
    game.precompile();
    assert_eq!(launch().hits, first.misses);
}

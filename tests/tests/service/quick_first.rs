//! Quick-first: under `run`, and under the layer alone, where the test decides when results come.

use std::{collections::BTreeMap, fs};

use serde_json::{Value, json};
use vkwarm_cache_format::{Compiled, Folder, Outcome, Problem, Record, Snapshot, Writer};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_protocol::launch::{Counts, LAYER_LIBRARY, Launch, variable};
use vkwarm_tests::{Driver, Game, Machine, Player, Run, eventually};

use crate::launch::{launch, run};

fn quick_game(driver: Driver) -> Game {
    let mut game = Game::new(driver);
    game.settings.quick_first = true;
    game
}

/// The test program's arguments for playing on a null device, with `layers` beneath ours.
fn binding(machine: &mut Machine, layers: &str) -> String {
    vkwarm_test_layers::bind_sink::install(&machine.path("layers")).unwrap();
    machine.set("VK_ADD_LAYER_PATH", machine.path("layers"));
    format!("{layers} --layer {} play", vkwarm_test_layers::bind_sink::NAME)
}

/// Gives an order that creates pipelines, and waits until the layer has recorded them.
fn create(game: &Game, player: &mut Player, order: &str) -> Counts {
    let before = game.counts().created;
    let count: u64 = order.rsplit(' ').next().unwrap().parse().unwrap();
    player.ask(order);
    eventually("the report is current", || game.counts().created == before + count);
    game.counts()
}

fn reasons(map: &BTreeMap<String, u64>) -> Vec<(&str, u64)> {
    map.iter().map(|(reason, count)| (&**reason, *count)).collect()
}

fn results(game: &Game) -> Vec<Compiled> {
    let cache = Snapshot::open(game.cache()).unwrap();
    let read = |(variant, identity, _)| {
        let mut compiled = Compiled::default();
        assert!(cache.result(variant, identity, &mut compiled).unwrap());
        compiled
    };
    cache.outcomes().map(Result::unwrap).map(read).collect()
}

#[test]
fn only_this_flag_hooks_a_command_buffer() {
    let owner = |driver, flags| {
        let ran = run(&Machine::new(driver), flags, "owners vkCmdBindPipeline vkCmdDraw").exits(0);
        let name = |path: &Value| path.as_str().unwrap().rsplit('/').next().unwrap().to_owned();
        [0, 1].map(|at| name(&ran.json()["owners"][at]))
    };
    assert_eq!(owner(Driver::Radv25, ""), ["libvulkan_radeon.so"; 2]);
    assert_eq!(owner(Driver::Radv25, "--quick-first"), [LAYER_LIBRARY, "libvulkan_radeon.so"]);
    assert_eq!(owner(Driver::Lavapipe, "--quick-first"), ["libvulkan_lvp.so"; 2]);
}

#[test]
fn flags_with_which_nothing_would_be_optimised_are_refused() {
    let machine = Machine::new(Driver::Radv25);
    for flag in ["--no-warmup", "--no-record"] {
        run(&machine, &format!("--quick-first {flag}"), "compute 1").exits(2).says(flag);
    }
}

#[test]
fn the_warm_up_of_a_first_launch_compiles_each_burst_of_misses() {
    let mut machine = Machine::new(Driver::Radv25);
    let arguments = binding(&mut machine, "");
    let mut player = Player::start(run(&machine, "--quick-first --app game", &arguments));
    let launches = Folder::of(machine.cache("game")).path().join("launches");
    let counts = || {
        let folder = fs::read_dir(&launches).unwrap().next().unwrap().unwrap().path();
        Launch::read(&folder).unwrap().counts()
    };
    for (order, swapped) in [("compute 0 3", 3), ("graphics 0 2", 5)] {
        player.ask(order);
        eventually("all are swapped", || counts().quick_swapped == swapped);
        player.ask("bind 1");
    }
    player.end();
    let report: Value =
        serde_json::from_slice(&fs::read(machine.path("report.json")).unwrap()).unwrap();
    let fields = ["created", "misses", "quick_created", "quick_swapped"];
    assert_eq!(fields.map(|field| report[field].as_u64()), [Some(5); 4]);
    machine.vkwarm("status").exits(0).says("5 swapped for the optimised one");
    assert_eq!(launch(&machine, "--no-warmup --app game", "compute 3")["hits"], 3);
}

#[test]
fn a_bind_reaches_the_optimised_pipeline_and_the_validation_layer_is_quiet() {
    for driver in [Driver::Radv22, Driver::LabNvk] {
        let mut game = quick_game(driver);
        let arguments = binding(&mut game.machine, "--layer VK_LAYER_KHRONOS_validation");
        let mut player = Player::start(game.program(&arguments));
        create(&game, &mut player, "compute 0 1");
        create(&game, &mut player, "graphics 0 1");
        player.ask("name early");
        game.precompile();
        eventually("both are swapped", || game.counts().quick_swapped == 2);
        create(&game, &mut player, "compute 1 1");
        player.ask("bind 2");
        assert!(player.remarks.is_empty(), "{}", player.remarks);
        let replacement = json!({ "is_own": false, "name": "early" });
        assert_eq!(
            player.ask("expose"),
            json!([replacement, replacement, { "is_own": true, "name": "" }])
        );

        create(&game, &mut player, "compute 2 1");
        game.precompile();
        eventually("another is swapped", || game.counts().quick_swapped == 3);
        player.ask("name late");
        assert_eq!(player.ask("expose"), json!([{ "is_own": false, "name": "late" }]));
        player.remarks.clear();
        // It would name any object of ours that outlives the device.
        let remarks = player.end();
        assert!(!remarks.contains("Validation "), "{remarks}");
    }
}

#[test]
fn what_is_stored_is_what_the_program_asked_for() {
    for driver in [Driver::Radv25, Driver::Radv22] {
        let [usual, quick] = [Game::new(driver), quick_game(driver)];
        let counts = [&usual, &quick].map(|game| game.launch("--bare --heavy compute 1").counts);
        assert_eq!(counts.each_ref().map(|it| it.quick_created), [0, 1]);
        assert_eq!(counts[0].worst[0].identity, counts[1].worst[0].identity);
        assert_eq!([usual.precompile(), quick.precompile()], [1, 1]);
        let sizes = |game| results(game)[0].data_size();
        assert_eq!(sizes(&usual), sizes(&quick));
        let next = quick.launch("--bare --heavy compute 1").counts;
        assert_eq!((next.hits, next.quick_created), (1, 0));
    }
}

#[test]
fn every_miss_is_created_unoptimised_or_has_its_reason() {
    let game = quick_game(Driver::Radv25);
    let counts = game.launch("cases").counts;
    let expected = [
        ("a base for derivatives", 2),
        ("a library", 3),
        ("a link of libraries", 1),
        ("its layout has immutable samplers", 1),
        ("ray tracing", 3),
        ("shader objects", 1),
    ];
    assert_eq!(reasons(&counts.quick_skips), expected);
    assert_eq!((counts.misses, counts.quick_created), (37, 26));
    assert_eq!(reasons(&counts.quick_failures), [("destroyed first", 26)]);
    game.precompile();
    assert_eq!(game.launch("cases").counts.hits, 37);
}

#[test]
fn allocation_callbacks_and_a_layer_that_does_not_record_rule_it_out() {
    const CALLBACKS: [(&str, u64); 1] = [("the program has allocation callbacks", 1)];
    let mut game = quick_game(Driver::Radv25);
    assert_eq!(reasons(&game.launch("--allocator compute 1").counts.quick_skips), CALLBACKS);
    let mut player = Player::start(game.program("play"));
    assert_eq!(reasons(&create(&game, &mut player, "allocating 0 1").quick_skips), CALLBACKS);
    player.end();
    game.settings.no_record = true;
    assert_eq!(reasons(&game.launch("compute 1").counts.quick_skips), [("recording is off", 1)]);
}

#[test]
fn the_drivers_cache_gives_optimised_pipelines_and_never_unoptimised_ones() {
    let mut game = quick_game(Driver::Radv25);
    game.machine.unset("MESA_SHADER_CACHE_DISABLE");
    game.program("compute 1").env(variable::DISABLE, "1").exits(0);
    for _ in 0..2 {
        let counts = game.launch("compute 3").counts;
        assert_eq!(reasons(&counts.quick_skips), [("the driver's cache had it", 1)]);
        assert_eq!(counts.quick_created, 2);
    }
}

#[test]
fn a_pipeline_that_gets_no_result_is_given_up_and_is_compiled_as_usual_next_time() {
    let game = quick_game(Driver::Radv25);
    let mut player = Player::start(game.program("play"));
    create(&game, &mut player, "compute 0 1");
    let report = || game.reports().devices.into_values().next().unwrap();
    let (variant, identity) = (report().variant.id(), report().awaited[0]);
    let outcome = Outcome::Problem { problem: Problem::Crashed, reason: "SIGSEGV".into() };
    let mut writer = Writer::open(game.cache()).unwrap();
    writer.put(&Record::Outcome { variant, identity, outcome }).unwrap();
    writer.commit().unwrap();
    let why = [("a worker could not compile it", 1)];
    eventually("it is given up", || reasons(&game.counts().quick_failures) == why);
    eventually("it is no longer awaited", || report().awaited.is_empty());
    assert_eq!(reasons(&create(&game, &mut player, "compute 0 1").quick_skips), why);
    player.end();
}

#[test]
fn pipelines_the_device_and_the_process_can_end_in_the_middle_of_a_load() {
    for (flags, destroys) in [("", true), ("", false), ("--no-destroy", false)] {
        let mut game = quick_game(Driver::Radv25);
        // The driver is asked, then compiles unoptimised, and then is slow to load.
        game.machine.inject(&[Fault::new(Point::Pipeline, Effect::Delay(400)).schedule("001")]);
        let mut player = Player::start(game.program(&format!("{flags} play")));
        game.machine.install(Driver::Radv25);
        create(&game, &mut player, "compute 0 1");
        game.precompile();
        eventually("the load has begun", || game.machine.counted() == 3);
        if destroys {
            player.ask("destroy");
        }
        player.end();
        let Counts { quick_swapped, quick_failures, .. } = game.counts();
        assert_eq!(quick_swapped + quick_failures.values().sum::<u64>(), 1);
        assert!(destroys || quick_swapped == 1, "the end did not wait for the load");
    }
}

#[test]
fn a_driver_that_can_load_nothing_gives_the_same_output_as_without_us() {
    let game = quick_game(Driver::Lavapipe);
    let output = |enabled| {
        let mut command = game.program("play");
        command.env(variable::ENABLE, enabled);
        let mut player = Player::start(command);
        player.ask("compute 2 2");
        let output = player.ask("execute");
        player.end();
        output
    };
    let (without, with) = (output("0"), output("1"));
    assert!(with == without && with[0] != with[1]);
    assert_eq!((game.counts().passed_through, game.counts().quick_created), (2, 0));
}

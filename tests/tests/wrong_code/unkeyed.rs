//! Results that were stored without pipeline keys open and verify, are not served, and are replaced.

use serde_json::json;
use vkwarm_cache_format::{Compiled, KnownVariant, Outcome, Problem, Record, Snapshot, Writer};
use vkwarm_tests::{Driver, Game, Run, assert_counts};

/// A game whose cache has three results and a quarantine, as vkwarm 0.1 stored them.
fn game_with_unkeyed_results() -> Game {
    let (model, game) = (Game::new(Driver::Radv25), Game::new(Driver::Radv25));
    model.launch("compute 4");
    model.precompile();
    game.launch("compute 4");

    let (from, mut to) =
        (Snapshot::open(model.cache()).unwrap(), Writer::open(game.cache()).unwrap());
    let (keyed, known) = from.variants().unwrap().pop_first().unwrap();
    let unkeyed = KnownVariant { variant: known.variant.unkeyed().unwrap(), ..known };
    let variant = unkeyed.variant.id();
    to.put(&Record::Stamp(from.stamps().unwrap().pop_first().unwrap().1)).unwrap();
    to.put(&Record::Variant(unkeyed)).unwrap();
    for (place, (identity, _)) in from.usages().map(Result::unwrap).enumerate() {
        let mut compiled = Compiled::default();
        assert!(from.result(keyed, identity, &mut compiled).unwrap());

        let compiled = Compiled { binaries: compiled.code().into() };
        let outcome = Outcome::Problem { problem: Problem::Crashed, reason: "it crashed".into() };
        to.put(&match place {
            0 => Record::Outcome { variant, identity, outcome },
            _ => Record::Result { variant, identity, compiled },
        })
        .unwrap();
    }
    to.merge_all().unwrap();
    game
}

#[test]
fn unkeyed_results_verify_are_not_served_and_are_replaced() {
    let game = game_with_unkeyed_results();
    let stamp = || game.vkwarm("status").json(0)["caches"][0]["stamps"][0].take();
    assert_eq!(game.vkwarm("verify").json(0)["loaded"], 3);
    assert_eq!([&stamp()["ready"], &stamp()["unkeyed"]], [0, 3]);
    let counts = game.launch("compute 4").counts;
    assert_eq!(json!(counts.miss_reasons), json!({ "unkeyed": 3, "not-compiled-yet": 1 }));

    let ran = game.vkwarm("precompile --json").exits(1);
    assert_counts(
        &ran.says("without the driver's pipeline keys").json(),
        &[("compiled", 3), ("crashed", 1)],
    );
    assert_eq!(
        [&stamp()["ready"], &stamp()["unkeyed"], &stamp()["problems"]["crashed"]],
        [3, 0, 1]
    );
    assert_eq!(game.launch("compute 4").counts.hits, 3);
    let again = game.vkwarm("precompile").json(1);
    assert_counts(&again, &[("from_store", 3), ("crashed", 1)]);
    assert_eq!(again["unkeyed"], 0);
}

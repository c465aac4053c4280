//! Graphics pipelines, libraries and links, from a generated archive.

use std::convert::Infallible;

use vkwarm_bench::Options;
use vkwarm_cache_format::{Backend, Compiled, Record};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_protocol::worker::{Finding, Task};
use vkwarm_recipe::{
    Hash,
    foz::{self, Imported, Inputs},
    vk::pipeline_create::LINK_TIME_OPTIMIZATION_EXT,
};
use vkwarm_tests::Driver;

use crate::harness::Fixture;

/// A fixture whose cache holds a small game, and the game's pipelines, libraries first.
fn game() -> (Fixture, Vec<Hash>) {
    game_in(Fixture::new(Driver::Radv25))
}

fn game_in(mut fixture: Fixture) -> (Fixture, Vec<Hash>) {
    let archive = fixture.machine.path("game.foz");
    let options =
        Options { library_percent: 50, family_size: 8, shader_steps: 4, ..Options::game(60) };
    vkwarm_bench::generate_file(&options, &archive).unwrap();
    let (mut objects, mut items) = (Vec::new(), Vec::new());
    let sink = |item| {
        match item {
            Imported::Object { object, .. } => objects.push(Record::Object(object)),
            Imported::Pipeline(pipeline) => items.push(pipeline.identity),
            Imported::Profile(profile) => fixture.start.profile = profile,
            other => panic!("{other:?}"),
        }
        Ok::<_, Infallible>(())
    };
    foz::import(&Inputs::find(&[archive]).unwrap(), sink).unwrap();
    fixture.put(objects);
    (fixture, items)
}

/// Compiles and verifies `items`, and gives each one's data.
fn stored(fixture: &Fixture, items: &[Hash]) -> Vec<Vec<Vec<u8>>> {
    for task in [Task::Compile, Task::Verify] {
        assert_eq!(fixture.run(task, items), vec![Finding::Good; items.len()], "{task:?}");
    }
    let (cache, variant) = (fixture.merged(), fixture.probe().variant.id());
    let data = |item: &Hash| {
        let mut compiled = Compiled::default();
        assert!(cache.result(variant, *item, &mut compiled).unwrap());
        compiled.code().iter().map(|binary| binary.data.clone()).collect()
    };
    items.iter().map(data).collect()
}

#[test]
fn fetched_binaries_are_those_that_a_capture_gives() {
    let ((fetching, items), (mut capturing, _)) = (game(), game());
    capturing.machine.set("RADV_DEBUG", "nocache");
    let (fetched, captured) = (stored(&fetching, &items), stored(&capturing, &items));
    assert!(fetched.iter().any(|binaries| binaries.len() > 1));
    for ((item, fetched), captured) in items.iter().zip(fetched).zip(captured) {
        assert!(fetched == captured, "{item}");
    }
}

#[test]
fn a_link_is_optimised_even_when_its_libraries_have_results() {
    let (fixture, items) = game();
    let cache = fixture.merged();
    let flags = |item: &Hash| cache.object(*item).unwrap().unwrap().flags().unwrap();
    let (links, others): (Vec<_>, Vec<_>) =
        items.iter().partition(|item| flags(item) & LINK_TIME_OPTIMIZATION_EXT != 0);
    let unoptimised = stored(&fixture, &others).concat();
    let optimised = stored(&fixture, &links).concat();
    assert!(!optimised.is_empty() && optimised.iter().all(|code| !unoptimised.contains(code)));
}

#[test]
fn libraries_and_links_load_from_pipeline_cache_data_too() {
    let (mut fixture, items) = game();
    fixture.start.backend = Some(Backend::PipelineCache);
    assert!(
        stored(&fixture, &items).iter().filter(|blobs| blobs.len() == 1).count() > items.len() / 2
    );
}

#[test]
fn neither_a_fast_link_nor_its_libraries_reach_the_driver() {
    let crash = Fault::new(Point::Pipeline, Effect::Crash).except_probes();
    let (fixture, mut items) = game_in(Fixture::with_faults(&[crash]));
    let cache = fixture.merged();
    items.retain(|&item| {
        let recipe = cache.object(item).unwrap().unwrap();
        let has_libraries = recipe.references().unwrap().iter().any(|it| it.kind.is_pipeline());
        has_libraries && recipe.flags().unwrap() & LINK_TIME_OPTIMIZATION_EXT == 0
    });
    assert!(!items.is_empty());
    assert_eq!(fixture.run(Task::Compile, &items), vec![Finding::Good; items.len()]);
}

//! After one launch and a precompile, a real client is served whole. The driver's cache is off.

use std::fs;

use serde_json::Value;
use vkwarm_cache_format::Snapshot;
use vkwarm_protocol::launch::Counts;
use vkwarm_recipe::vk::pipeline_create::DESCRIPTOR_HEAP_EXT;
use vkwarm_tests::{
    Client,
    Direct3d::{self, V9, V11},
    Driver::{self, LabNvk, LabRadv},
    Game, RealGame, Run, assert_counts,
};

const FAST_LINK: &str = "a fast link";
/// The reasons for passing through a creation that compiles nothing.
const COMPILE_NOTHING: [&str; 2] = [FAST_LINK, "a library with no shaders"];

/// Checks that the second launch hits on all but what passes through for one of the `allowed`
/// reasons, and gives its counts.
#[track_caller]
fn assert_served_whole(client: &RealGame, allowed: &[&str]) -> Counts {
    let first = client.launch().counts;
    assert!(first.misses > 0 && first.hits == 0 && first.drops.is_empty(), "{first:#?}");

    let report = client.game.vkwarm("precompile").arg("--json").start().wait().json();
    assert_counts(&report, &[("compiled", first.recorded)]);
    assert_eq!(report["backend"], "binary");

    let second = client.launch().counts;
    assert_eq!((second.misses, second.recorded), (0, 0), "{second:#?}");
    assert!(second.pass_reasons.keys().all(|it| allowed.contains(&&**it)), "{second:#?}");
    assert_eq!((second.hits, second.driver_cache_hits), (first.misses, 0), "{second:#?}");
    second
}

/// How many recorded pipelines use descriptor heaps, and how many do not.
fn heap_use(game: &Game) -> (usize, usize) {
    let cache = Snapshot::open(game.cache()).unwrap();
    let pipelines = cache.usages().map(|it| cache.object(it.unwrap().0).unwrap().unwrap());
    let flags = pipelines.map(|pipeline| pipeline.flags().unwrap());
    let (with, without): (Vec<_>, _) = flags.partition(|flags| flags & DESCRIPTOR_HEAP_EXT != 0);
    (with.len(), without.len())
}

#[derive(Clone, Copy, PartialEq)]
enum Pipelines {
    /// Libraries and fast links, and then whole pipelines in the background.
    FromLibraries,
    Whole,
}

#[derive(Clone, Copy, PartialEq)]
enum Descriptors {
    Heaps,
    NoHeaps,
}

use Descriptors::{Heaps, NoHeaps};
use Pipelines::{FromLibraries, Whole};

#[track_caller]
fn assert_dxvk_is_served(
    driver: Driver,
    version: Direct3d,
    pipelines: Pipelines,
    descriptors: Descriptors,
) {
    let mut client = RealGame::new(driver, Client::Dxvk(version));
    // `True` would leave out the optimised pipelines that follow in the background.
    let libraries = if pipelines == FromLibraries { "Auto" } else { "False" };
    let heaps = if descriptors == Heaps { "True" } else { "False" };
    client.game.machine.set(
        "DXVK_CONFIG",
        format!("dxvk.enableGraphicsPipelineLibrary={libraries};dxvk.enableDescriptorHeap={heaps}"),
    );
    let counts = assert_served_whole(&client, &COMPILE_NOTHING);

    let fast_links = counts.pass_reasons.get(FAST_LINK).copied().unwrap_or(0);
    assert_eq!(fast_links > 0, pipelines == FromLibraries, "{counts:#?}");
    assert!(counts.hits > fast_links, "each fast link is followed by a whole pipeline");
    let (with_heaps, without) = heap_use(&client.game);
    assert!(if descriptors == Heaps { with_heaps > without } else { with_heaps == 0 });
}

#[test]
fn direct3d_9_with_libraries_and_heaps_on_radv() {
    assert_dxvk_is_served(LabRadv, V9, FromLibraries, Heaps);
}

#[test]
fn direct3d_9_with_whole_pipelines_on_radv() {
    assert_dxvk_is_served(LabRadv, V9, Whole, NoHeaps);
}

#[test]
fn direct3d_11_with_libraries_and_heaps_on_radv() {
    assert_dxvk_is_served(LabRadv, V11, FromLibraries, Heaps);
}

#[test]
fn direct3d_11_with_libraries_on_radv() {
    assert_dxvk_is_served(LabRadv, V11, FromLibraries, NoHeaps);
}

#[test]
fn direct3d_11_with_whole_pipelines_and_heaps_on_radv() {
    assert_dxvk_is_served(LabRadv, V11, Whole, Heaps);
}

#[test]
fn direct3d_9_with_libraries_on_nvk() {
    assert_dxvk_is_served(LabNvk, V9, FromLibraries, NoHeaps);
}

#[test]
fn direct3d_9_with_whole_pipelines_on_nvk() {
    assert_dxvk_is_served(LabNvk, V9, Whole, NoHeaps);
}

#[test]
fn direct3d_11_with_libraries_on_nvk() {
    assert_dxvk_is_served(LabNvk, V11, FromLibraries, NoHeaps);
}

#[test]
fn direct3d_11_with_whole_pipelines_on_nvk() {
    assert_dxvk_is_served(LabNvk, V11, Whole, NoHeaps);
}

#[test]
fn run_warms_up_on_a_shim_and_serves_dxvk() {
    let client = RealGame::new(LabRadv, Client::Dxvk(V11));
    let launch = |flags: &str| -> Value {
        client.play(&mut client.run(&format!("--report report.json {flags}")));
        serde_json::from_slice(&fs::read(client.game.machine.path("report.json")).unwrap()).unwrap()
    };
    let (first, second) = (launch("--no-warmup"), launch("--wait 100"));
    assert_ne!(first["misses"], 0);
    assert_eq!((&second["hits"], &second["misses"]), (&first["misses"], &0.into()), "{second:#}");
}

/// A Wine prefix takes long to make, so both drivers use one.
#[test]
fn direct3d_11_under_wine_on_both() {
    let mut client = RealGame::new(LabNvk, Client::DxvkOnWine(V11));
    for driver in [LabNvk, LabRadv] {
        client.game.machine.install(driver);
        assert_served_whole(&client, &COMPILE_NOTHING);
        fs::remove_dir_all(client.game.cache().parent().unwrap()).unwrap();
    }
}

#[test]
fn godot_on_nvk() {
    assert_served_whole(&RealGame::new(LabNvk, Client::Godot), &COMPILE_NOTHING);
}

#[test]
fn zink_on_nvk() {
    assert_served_whole(&RealGame::new(LabNvk, Client::Zink), &COMPILE_NOTHING);
}

#[test]
fn zink_with_shader_objects_on_nvk() {
    let client = RealGame::new(LabNvk, Client::ZinkWithShaderObjects);
    assert_served_whole(&client, &COMPILE_NOTHING);
    let plan = client.game.vkwarm("plan").json(0);
    assert_ne!(plan["by_kind"]["shader-objects"]["done"], 0, "{plan:#}");
}

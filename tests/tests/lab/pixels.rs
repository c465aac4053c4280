//! On lavapipe, which really draws, the layer records a client and changes none of its pixels.

use vkwarm_tests::{Client, Direct3d, Driver, RealGame, Run};

#[track_caller]
fn assert_draws_the_same(client: Client) {
    let client = RealGame::new(Driver::LabLavapipe, client);
    let without = RealGame::pixels(&client.launch_without_layer());
    let with = client.launch();
    assert_eq!(RealGame::pixels(&with.ran), without);
    assert!(with.counts.recorded > 0 && with.counts.drops.is_empty(), "{:#?}", with.counts);
    assert_eq!(client.game.precompile(), with.counts.recorded);
}

#[test]
fn direct3d_9_draws_the_same() {
    assert_draws_the_same(Client::Dxvk(Direct3d::V9));
}

#[test]
fn direct3d_11_draws_the_same() {
    assert_draws_the_same(Client::Dxvk(Direct3d::V11));
}

#[test]
fn godot_draws_the_same() {
    assert_draws_the_same(Client::Godot);
}

/// glmark2 compares some pixels of each scene with those that it expects.
#[test]
fn zink_draws_the_same_with_shader_objects() {
    let mut client = RealGame::new(Driver::LabLavapipe, Client::Zink);
    // On lavapipe Zink compiles uniforms into whole pipelines, unless it is told not to.
    client.game.machine.set("ZINK_INLINE_UNIFORMS", "0");
    let without = client.play(client.bare().arg("--validate")).stdout;
    assert!(without.contains("Validation: Success"), "{without}");
    assert_eq!(client.play(client.command().arg("--validate")).stdout, without);
    assert_eq!(client.game.precompile(), client.game.counts().recorded);
    assert_ne!(client.game.vkwarm("plan").json(0)["by_kind"]["shader-objects"]["done"], 0);
}

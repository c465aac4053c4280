//! On lavapipe, which really draws, the layer records a client and changes none of its pixels.

use vkwarm_tests::{Client, Direct3d, Driver, RealGame};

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

//! Today's validation layer beneath ours, under DXVK. `layer/serving.rs` does the same for the
//! test program.

use std::collections::BTreeSet;

use vkwarm_protocol::launch::LAYER_NAME;
use vkwarm_tests::{Client, Direct3d, Driver, Ran, RealGame};

const VALIDATION: &str = "VK_LAYER_KHRONOS_validation";

/// The first line of each of the validation layer's messages, up to the end of the rule's name.
fn complaints(ran: &Ran) -> BTreeSet<&str> {
    let lines = ran.stdout.lines().chain(ran.stderr.lines());
    let messages = lines.filter_map(|line| line.find("Validation ").map(|start| &line[start..]));
    messages.filter_map(|message| Some(message.split_once(']')?.0)).collect()
}

/// The loader lists a device's layers from the program down to the driver.
#[track_caller]
fn assert_is_beneath_ours(ran: &Ran) {
    let (_, stack) = ran.stderr.split_once("vkCreateDevice layer callstack").expect(&ran.stderr);
    let (stack, _) = stack.split_once("<Device>").unwrap();
    assert!(stack.find(LAYER_NAME).unwrap() < stack.find(VALIDATION).unwrap(), "{stack}");
}

#[track_caller]
fn assert_we_add_no_complaint(driver: Driver) {
    let mut client = RealGame::new(driver, Client::Dxvk(Direct3d::V11));
    client.game.machine.set("VK_INSTANCE_LAYERS", VALIDATION);
    client.game.machine.set("VK_LOADER_DEBUG", "layer");
    let alone = client.launch_without_layer();
    for is_warm in [false, true] {
        let launched = client.launch();
        assert_is_beneath_ours(&launched.ran);
        let ours = &complaints(&launched.ran) - &complaints(&alone);
        assert!(ours.is_empty(), "{ours:#?} in\n{}", launched.ran.stdout);
        let counts = launched.counts;
        let is_served = is_warm && !driver.validation_changes_keys(&counts);
        assert_eq!((counts.hits > 0, counts.misses == 0), (is_served, is_served), "{counts:#?}");
        client.game.precompile();
    }
}

#[test]
fn we_add_no_complaint_on_radv() {
    assert_we_add_no_complaint(Driver::LabRadv);
}

#[test]
fn we_add_no_complaint_on_nvk() {
    assert_we_add_no_complaint(Driver::LabNvk);
}

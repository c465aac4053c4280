//! What a worker says about its driver and device.

use vkwarm_recipe::{Application, Origin};
use vkwarm_tests::Driver;

use crate::harness::Fixture;

#[test]
fn the_stamp_is_the_same_whatever_the_profile_and_options() {
    let mut fixture = Fixture::new(Driver::Radv25);
    let plain = fixture.probe();
    assert!(plain.library.ends_with("libvulkan_radeon.so"), "{:?}", plain.library);
    assert!(plain.mapped.contains(&plain.library.canonicalize().unwrap()));

    // This also shows that the user's driconf is readable in the sandbox.
    let rules = r#"<driconf><device><engine engine_name_match="ours">
        <option name="radv_invariant_geom" value="true"/>
    </engine></device></driconf>"#;
    std::fs::write(fixture.machine.path("home/.drirc"), rules).unwrap();
    fixture.start.profile.application.engine = Some("ours".into());
    let engine = fixture.probe();
    fixture.machine.set("RADV_DEBUG", "nongg");
    let option = fixture.probe();
    assert_eq!((&engine.stamp, &option.stamp), (&plain.stamp, &plain.stamp));
    assert_ne!(engine.variant.global_key, plain.variant.global_key);
    assert_ne!(option.variant.global_key, engine.variant.global_key);
    assert_eq!(option.variant.settings["RADV_DEBUG"], "nongg");

    fixture.machine.install(Driver::Radv25Navi31);
    assert_ne!(fixture.probe().stamp, plain.stamp);
}

#[test]
fn only_what_changes_code_changes_the_variant() {
    for driver in [Driver::Radv25, Driver::Radv22] {
        let mut fixture = Fixture::new(driver);
        let inferred = fixture.probe().variant;
        let profile = &mut fixture.start.profile;
        profile.origin = Origin::Learned;
        profile.application =
            Application { name: Some("a".into()), version: 2, ..Default::default() };
        profile.executable = Some("a.bin".into());
        profile.features.insert("geometryShader".into());
        profile.extensions.insert("VK_KHR_swapchain".into());
        assert_eq!(fixture.probe().variant, inferred);
        fixture.start.profile.features.insert("robustBufferAccess".into());
        let variant = fixture.probe().variant;
        assert!(variant.unkeyed().unwrap_or(variant).settings.keys().eq(["robustBufferAccess"]));
    }
}

//! What an export keeps, and what it says it cannot.

use serde_json::json;
use vkwarm_recipe::{Hash, Origin, Profile};

use crate::{
    mapping::{graphics, with_graphics},
    support::*,
};

#[test]
fn names_are_kept_even_for_a_library_that_its_link_brings_first() {
    let all =
        Gathered::from_bytes([Archive::with_parts().library(2, &[1]).library(1, &[]).bytes()]);
    let again = Gathered::from_bytes([all.assert_round_trip()]);
    assert_eq!(again.names(), [1, 2]);
    assert_eq!(again.pipelines[0].identity, all.pipelines[1].identity);
}

#[test]
fn a_pipeline_that_the_format_cannot_hold_is_left_out_and_named() {
    let mut pipeline = graphics();
    pipeline["rasterizationState"]["pNext"] =
        json!([{"sType": 1000018000, "rasterizationOrder": 1}]);
    let mut all = Gathered::from_bytes([with_graphics(&pipeline)
        .shader(6, 6)
        .compute(2, 6)
        .compute(3, SHADER)
        .bytes()]);
    let without_code = Hash::of(&code(6));
    all.objects.remove(&without_code);
    let (bytes, report) = all.export();
    let reasons = [
        "a .foz cannot hold VkPipelineRasterizationStateRasterizationOrderAMD".to_owned(),
        format!("the object {without_code} is missing"),
    ];
    assert!(
        report.left_out.into_iter().eq(all.pipelines.iter().map(|it| it.identity).zip(reasons))
    );
    assert_eq!((report.pipelines, Gathered::from_bytes([bytes]).names()), (1, vec![3]));
}

#[test]
fn what_a_learned_profile_loses_is_reported() {
    let mut all = Gathered::from_bytes([Archive::with_parts().compute(1, SHADER).bytes()]);
    assert!(all.export().1.lost.is_empty());
    let learned = Profile {
        origin: Origin::Learned,
        features: ["meshShader", "shaderInt16"].map(String::from).into(),
        extensions: ["VK_EXT_mesh_shader".to_owned()].into(),
        ..Profile::default()
    };
    all.profiles = [(learned.id(), learned)].into();
    let (bytes, report) = all.export();
    assert!(report.lost.iter().eq(["most enabled features", "the enabled extensions"]));
    let again = Gathered::from_bytes([bytes]);
    assert!(again.profiles.values().flat_map(|it| &it.features).eq(["meshShader"]));
}

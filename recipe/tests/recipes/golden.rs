//! Version 1 of the canonical bytes. Stored identities depend on these never changing.

use vkwarm_recipe::{
    Hash,
    schema::{self, Struct},
    tree::Node,
    vk::{DynamicState, library_part},
};

use crate::samples::*;

/// Each line is a name, an identity and the bytes.
const GOLDEN: &str = include_str!("golden-v1.txt");

/// Each line is a struct, its sType and a digest of how its members are stored.
const STRUCTS: &str = include_str!("structs-v1.txt");

#[test]
fn identities_and_bytes_are_those_of_version_1() {
    let mut store = Store::default();
    let whole = graphics(&mut store);
    let pass = render_pass(true, false);
    let trees = [
        ("layout", Node::new(&schema::PIPELINE_LAYOUT_CREATE_INFO)),
        ("compute", compute(&mut store)),
        ("heaps", heap_compute()),
        ("ray-tracing", ray_tracing(&mut store)),
        ("in-pass", whole.clone().with("renderPass", store.add(&pass))),
        ("render-pass", pass),
        (
            "dynamic",
            with_dynamic(
                whole.clone(),
                &[DynamicState::LineWidth, DynamicState::CullMode, DynamicState::Viewport],
            ),
        ),
        ("library", as_library(whole.clone(), library_part::FRAGMENT_SHADER_EXT)),
        ("graphics", whole),
    ];
    let line = |(name, tree)| {
        let object = store.object(&tree);
        format!("{name} {} {}\n", object.hash(), hex::encode(object.bytes))
    };
    let actual = trees.map(line).concat();
    assert!(actual == GOLDEN, "the bytes are now:\n{actual}");
}

/// vk.xml may add structs, but one that changed its members or their marks would change old bytes.
#[test]
fn no_struct_has_changed_its_stored_form() {
    let line = |it: &&Struct| {
        let members = it.members.iter().map(|member| {
            let ty = match member.ty {
                schema::Type::Struct(_) => "Struct".into(),
                schema::Type::Union { selector, .. } => format!("Union({selector})"),
                plain => format!("{plain:?}"),
            };
            format!("{ty} {:?} {};", member.shape, member.optional)
        });
        let digest = Hash::of(members.collect::<String>().as_bytes()).to_string();
        format!("{} {} {}", it.name, it.s_type.unwrap_or_default(), &digest[..8])
    };
    let actual: Vec<_> = schema::STRUCTS.iter().map(line).collect();
    assert!(
        STRUCTS.lines().eq(&actual),
        "add new structs, and change no digest:\n{}\n",
        actual.join("\n")
    );
}

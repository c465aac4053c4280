//! Version 1 of the canonical bytes. Stored identities depend on these changing only with the
//! revision of the rules, and then in the way that a migration changes them.

use std::{collections::HashMap, fs};

use vkwarm_recipe::{
    Hash, Kind, Object,
    capture::RULES_REVISION,
    schema::{self, Struct},
    tree::{Canonicaliser, Node},
    vk::{DynamicState, library_part},
};

use crate::samples::*;

/// The samples under one revision of the rules. Each line is a name, an identity and the bytes.
fn golden(revision: u32) -> String {
    let suffix = if revision == 1 { String::new() } else { format!("-rules-{revision}") };
    let path = format!("{}/tests/recipes/golden-v1{suffix}.txt", env!("CARGO_MANIFEST_DIR"));
    fs::read_to_string(path).unwrap_or_default()
}

fn line(name: &str, object: &Object) -> String {
    format!("{name} {} {}\n", object.hash(), hex::encode(&object.bytes))
}

/// Each line is a struct, its sType and a digest of how its members are stored.
const STRUCTS: &str = include_str!("structs-v1.txt");

#[test]
fn identities_and_bytes_are_those_of_version_1() {
    let mut store = Store::default();
    let whole = graphics(&mut store);
    let pass = render_pass(true, false);
    let mapping = &schema::DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT;
    let trees = [
        ("layout", Node::new(&schema::PIPELINE_LAYOUT_CREATE_INFO)),
        ("compute", compute(&mut store)),
        ("heaps", changed(heap_compute(), mapping, "resourceMask", 0)),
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
    let actual = trees.map(|(name, tree)| line(name, &store.object(&tree))).concat();
    assert!(actual == golden(RULES_REVISION), "raise the revision; the bytes are now:\n{actual}");
}

#[test]
fn the_bytes_of_earlier_rules_are_captured_again_as_their_samples_are() {
    let (mut rules, mut names) = (Canonicaliser::default(), HashMap::new());
    for revision in 1..=RULES_REVISION {
        let mut recapture = |text: &str| {
            let [name, hash, bytes] = text.split(' ').collect::<Vec<_>>()[..] else { panic!() };
            let bytes = hex::decode(bytes).unwrap();
            let old = Object { kind: Kind::from_byte(bytes[1]).unwrap(), bytes };
            assert_eq!(old.hash().to_string(), hash);
            let new = rules.recapture(&old, |it| *names.get(&it).unwrap_or(&it));
            names.extend(new.iter().map(|new| (old.hash(), new.hash())));
            line(name, &new.unwrap_or(old))
        };
        // A pipeline comes before its render pass, whose new name only the second round knows.
        let rounds =
            [(); 2].map(|()| golden(revision).lines().map(&mut recapture).collect::<String>());
        assert_eq!(rounds[1], golden(RULES_REVISION), "revision {revision}");
    }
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

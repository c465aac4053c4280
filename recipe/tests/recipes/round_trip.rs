//! Nothing that is stored is lost on the way through a tree and a raw create-info.

use std::collections::{BTreeSet, HashSet};

use vkwarm_recipe::{
    Kind,
    schema::{self, STRUCTS, Struct, Type},
    tree::{Canonicaliser, Node, Value},
};

use crate::{random, samples::*};

#[test]
fn every_member_of_every_struct_survives_a_round_trip() {
    let (mut store, objects) = random::objects(1, 500);
    let mut unseen: BTreeSet<_> = STRUCTS
        .iter()
        .flat_map(|it| it.members.iter().map(|member| (it.name, member.name)))
        .collect();
    for object in &objects {
        let tree = Node::decode(object).unwrap();
        assert_eq!(&store.object(&tree), object, "{tree:#?}");
        tree.walk(&mut |node| {
            for (member, value) in node.schema.members.iter().zip(&node.values) {
                if !matches!(value, Value::Null | Value::Number(0)) {
                    unseen.remove(&(node.schema.name, member.name));
                }
            }
        });
    }
    assert_eq!(unseen, BTreeSet::new(), "these members never held a value");
}

/// A migration has no facts of the objects that one refers to, and must need none.
#[test]
fn capturing_a_current_object_again_changes_nothing() {
    let mut rules = Canonicaliser::default();
    for object in random::objects(3, 300).1 {
        assert_eq!(rules.recapture(&object, |name| name), None, "{:#?}", Node::decode(&object));
    }
}

#[test]
fn the_head_gives_the_references_and_flags_of_the_body() {
    for object in random::objects(2, 40).1 {
        let tree = Node::decode(&object).unwrap();
        let mut in_body = HashSet::new();
        tree.walk(&mut |node| {
            let values = node.values.iter().flat_map(|it| it.elements().iter().chain([it]));
            in_body.extend(values.filter_map(Value::reference));
        });
        let in_head = object.references().unwrap();
        assert_eq!(in_head.len(), in_body.len());
        assert!(in_head.iter().all(|it| in_body.contains(it)));
        let flags = if object.kind.is_vk_pipeline() { tree.number("flags") } else { 0 };
        assert_eq!(object.flags(), Ok(flags));
    }
}

#[test]
fn descriptor_heap_mappings_keep_their_variant_and_embedded_sampler() {
    let object = Store::default().object(&heap_compute());
    assert_eq!(
        object.references().unwrap().iter().map(|it| it.kind).collect::<Vec<_>>(),
        [Kind::Shader]
    );
    let tree = Node::decode(&object).unwrap();
    let info = &tree.node("stage").unwrap().chain[0];
    let mappings: Vec<_> = info.nodes("pMappings").collect();
    let pushed = mappings[0].node("sourceData").unwrap();
    assert_eq!(pushed.schema, &schema::DESCRIPTOR_MAPPING_SOURCE_PUSH_INDEX_EXT);
    assert_eq!(pushed.number("pushOffset"), 8);
    let sampler = pushed.node("pEmbeddedSampler").unwrap();
    assert_eq!(sampler.get("maxLod").float(), 1000.0);
    assert_eq!(sampler.chain[0].number("reductionMode"), 2);
    assert_eq!(mappings[1].number("sourceData"), 64);
}

/// The decoder's recursion, and the encoder's set of chained structs, rely on these bounds.
#[test]
fn the_schema_is_shallow_and_has_no_cycle() {
    fn depth(schema: &Struct, above: usize) -> usize {
        assert!(above < 12 && schema.extenders.len() <= 64, "{schema:?}");
        let types = schema.members.iter().flat_map(|member| match member.ty {
            Type::Union { variants, .. } => variants.iter().map(|(_, it)| it.ty).collect(),
            plain => vec![plain],
        });
        let held = types.filter_map(|ty| if let Type::Struct(it) = ty { Some(it) } else { None });
        held.chain(schema.extenders.iter().copied())
            .map(|it| depth(it, above + 1))
            .max()
            .unwrap_or(above)
    }
    assert_eq!(STRUCTS.iter().map(|it| depth(it, 1)).max(), Some(10));
}

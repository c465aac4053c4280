//! The parts that pipelines are taken apart into, each reduced to what decides where it fits.

mod layout;
mod shader;
mod state;

use std::hash::{Hash as _, Hasher};

use vkwarm_recipe::{
    Hash,
    tree::{Node, Value},
};
use xxhash_rust::xxh3::Xxh3;

pub use layout::Layout;
pub use shader::{Modes, Primitive, Shader};
pub use state::State;

/// A stage's flags, specialization and chained structs: all of it but the shader.
#[derive(Debug)]
pub struct Settings {
    /// A pipeline whose stage of this kind has them.
    pub exemplar: Hash,
    /// The id and size of each specialization constant that they set.
    pub constants: Vec<(u32, u32)>,
    /// Whether they ask for subgroups or map descriptors, which suits only a shader of one shape.
    pub are_particular: bool,
}

impl Settings {
    /// The settings of `stage`, and a key that equal settings share.
    pub fn of(stage: &Node, exemplar: Hash) -> (u128, Self) {
        let entries =
            stage.node("pSpecializationInfo").into_iter().flat_map(|it| it.nodes("pMapEntries"));
        let constants =
            entries.map(|it| (it.number("constantID") as u32, it.number("size") as u32));
        let are_particular = stage.number("flags") != 0 || !stage.chain.is_empty();
        (
            key(stage, &["module", "pName"]),
            Self { exemplar, constants: constants.collect(), are_particular },
        )
    }
}

/// A hash of `node` without the members called `omitted`. It is never stored.
fn key(node: &Node, omitted: &[&str]) -> u128 {
    let mut hasher = Xxh3::new();
    feed_node(node, omitted, &mut hasher);
    hasher.digest128()
}

fn feed_node(node: &Node, omitted: &[&str], hasher: &mut Xxh3) {
    (node.schema.name, node.chain.len()).hash(hasher);
    for (member, value) in node.schema.members.iter().zip(&node.values) {
        if !omitted.contains(&member.name) {
            feed(value, hasher);
        }
    }
    node.chain.iter().for_each(|next| feed_node(next, &[], hasher));
}

fn feed(value: &Value, hasher: &mut Xxh3) {
    std::mem::discriminant(value).hash(hasher);
    match value {
        Value::Null => {}
        Value::Number(number) => hasher.write_u64(*number),
        Value::Float(float) => hasher.write_u32(float.to_bits()),
        Value::Bytes(bytes) => bytes.hash(hasher),
        Value::Reference(reference) => reference.hash.0.hash(hasher),
        Value::Struct(node) => feed_node(node, &[], hasher),
        Value::Array(elements) => {
            hasher.write_usize(elements.len());
            elements.iter().for_each(|it| feed(it, hasher));
        }
    }
}

//! Hashing a create-info without some of its members, to find parts that are equal.

use std::hash::{Hash as _, Hasher};

use vkwarm_recipe::tree::{Node, Value};
use xxhash_rust::xxh3::Xxh3;

/// A hash of `node` without the members called `omitted`. It is never stored.
pub fn key(node: &Node, omitted: &[&str]) -> u128 {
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

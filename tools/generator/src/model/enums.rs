//! The values of enums, flag bits and constants.

use std::collections::BTreeMap;

use vulkan_registry::{EnumsContent, Registry, RegistryContent, RequireContent};

use super::registry::{is_vulkan, requirements};

pub type Enums = BTreeMap<String, BTreeMap<String, i128>>;

pub fn read(registry: &Registry) -> Enums {
    let mut enums = Enums::new();
    let mut add = |group: &Option<String>, name: &Option<String>, value: Option<i128>| {
        if let (Some(group), Some(name), Some(value)) = (group, name, value) {
            enums.entry(group.clone()).or_default().insert(name.clone(), value);
        }
    };
    for content in &registry.contents {
        let RegistryContent::Enums(group) = content else { continue };
        for content in &group.contents {
            if let EnumsContent::Enum(it) = content
                && is_vulkan(&it.api)
            {
                add(&group.name, &it.name, bit(&it.bitpos).or(integer(&it.value)));
            }
        }
    }
    for (extension, require) in requirements(registry) {
        for content in &require.contents {
            if let RequireContent::Enum(it) = content
                && is_vulkan(&it.api)
            {
                let number = integer(&it.extnumber).or_else(|| integer(&extension?.number));
                let sign = if it.dir.is_some() { -1 } else { 1 };
                let in_block = integer(&it.offset)
                    .zip(number)
                    .map(|(offset, number)| sign * (1_000_000_000 + (number - 1) * 1000 + offset));
                add(&it.extends, &it.name, in_block.or(bit(&it.bitpos)).or(integer(&it.value)));
            }
        }
    }
    enums
}

fn bit(position: &Option<String>) -> Option<i128> {
    integer(position).map(|position| 1 << position)
}

/// Parses a decimal or hexadecimal integer. `None` for floats and C expressions.
fn integer(text: &Option<String>) -> Option<i128> {
    let text = text.as_deref()?;
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| i128::from_str_radix(hex, 16)).ok()
}

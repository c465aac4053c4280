//! Finds the versions and extensions that provide each type, enum value and command.

use std::collections::{BTreeMap, BTreeSet};

use vulkan_registry::{
    ExtensionContent, FeatureContent, RegistryContent, Require, RequireContent, RequireEnum,
};

use super::{
    index::Model,
    need::Need,
    promotions::Promotions,
    registry::{extensions, is_vulkan},
};

/// The need behind each type and value that a `<require>` block names, with aliases resolved.
pub fn sources(model: &Model) -> BTreeMap<String, Need> {
    let blocks = blocks(model);
    let values = || {
        blocks.iter().flat_map(|(_, it)| &it.contents).filter_map(|content| match content {
            RequireContent::Enum(value) => Some(value),
            _ => None,
        })
    };
    let aliases: BTreeMap<_, _> =
        values().filter_map(|it| it.name.as_deref().zip(it.alias.as_deref())).collect();
    // A value that its enum was defined with comes with the enum, whoever gives it a second name.
    let additions = values().filter(|it| it.alias.is_none() && it.extends.is_some());
    let added: BTreeSet<_> = additions.filter_map(|it| it.name.as_deref()).collect();
    let original = |value: &RequireEnum| {
        let chain = std::iter::successors(value.name.as_deref(), |it| aliases.get(it).copied());
        chain.last().filter(|name| added.contains(name)).map(str::to_owned)
    };
    let promotions = Promotions::of(model);
    let mut found = BTreeMap::<String, Need>::new();
    for (owner, block) in &blocks {
        // A block with a condition holds what two extensions provide only together. vk.xml often
        // has no such block for the promoted forms of the two, so the need is widened to cover
        // those.
        let need = match block.depends.as_deref().map(Need::parse) {
            Some(condition) => promotions.or_later(owner).and(&promotions.widen(&condition)),
            None => Need::name(owner),
        };
        let names = block.contents.iter().filter_map(|content| match content {
            RequireContent::Type(it) => Some(model.resolve(it.name.as_ref()?).to_owned()),
            RequireContent::Enum(it) if is_vulkan(&it.api) => original(it),
            _ => None,
        });
        for name in names {
            let entry = found.entry(name).or_default();
            *entry = std::mem::take(entry).or(need.clone());
        }
    }
    found
}

/// The versions and extensions that provide each command, under each of its names.
///
/// A block's own condition is left out, as Mesa leaves it out when it gives a command's address.
pub fn providers(model: &Model) -> BTreeMap<&str, Need> {
    let mut found = BTreeMap::<&str, Need>::new();
    for (owner, block) in blocks(model) {
        for content in &block.contents {
            if let RequireContent::Command(command) = content {
                let name = command.name.as_deref().expect("a command has a name");
                let entry = found.entry(name).or_default();
                *entry = std::mem::take(entry).or(Need::name(owner));
            }
        }
    }
    found
}

/// Every `<require>` block, with the name of its version or extension.
fn blocks(model: &Model) -> Vec<(&str, &Require)> {
    let mut blocks = Vec::new();
    for content in &model.registry.contents {
        if let RegistryContent::Feature(version) = content
            && is_vulkan(&version.api)
        {
            blocks.extend(version.contents.iter().filter_map(|content| match content {
                FeatureContent::Require(block) => Some((version.name.as_deref()?, block)),
                _ => None,
            }));
        }
    }
    for extension in extensions(&model.registry) {
        blocks.extend(extension.contents.iter().filter_map(|content| match content {
            ExtensionContent::Require(block) => Some((extension.name.as_deref()?, block)),
            _ => None,
        }));
    }
    blocks.retain(|(_, block)| is_vulkan(&block.api));
    blocks
}

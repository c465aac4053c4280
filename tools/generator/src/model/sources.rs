//! Which versions and extensions bring each type and value, written as recipes write needs.

use std::collections::{BTreeMap, BTreeSet};

use vulkan_registry::{
    ExtensionContent, FeatureContent, RegistryContent, Require, RequireContent, RequireEnum,
};

use super::{Model, Promotions, extensions, is_vulkan};

/// Alternatives, each a list of names that are all needed. An empty list is always met.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Need(Vec<Vec<String>>);

impl Need {
    /// Reads one of vk.xml's expressions, in which `,` is *or*, `+` is *and*, and both bind from
    /// left to right.
    pub fn parse(text: &str) -> Self {
        let mut depth = 0;
        let last_operator = text.char_indices().rfind(|&(_, letter)| {
            depth += i32::from(letter == ')') - i32::from(letter == '(');
            depth == 0 && matches!(letter, ',' | '+')
        });
        match last_operator {
            Some((at, ',')) => Self::parse(&text[..at]).or(Self::parse(&text[at + 1..])),
            Some((at, _)) => Self::parse(&text[..at]).and(&Self::parse(&text[at + 1..])),
            None if text.starts_with('(') => Self::parse(&text[1..text.len() - 1]),
            None => Self::name(text),
        }
    }

    /// The need for one thing. The parts into which vk.xml splits a version count as the version.
    pub fn name(name: &str) -> Self {
        match name.split_once("_VERSION_1_") {
            Some((_, "0")) => Self(vec![vec![]]),
            Some((_, minor)) => Self(vec![vec![format!("VK_VERSION_1_{minor}")]]),
            None => Self(vec![vec![name.rsplit(':').next().unwrap_or(name).to_owned()]]),
        }
    }

    /// Either need. An alternative that asks for more than another is dropped.
    pub fn or(mut self, other: Self) -> Self {
        let covers = |less: &[String], more: &[String]| less.iter().all(|it| more.contains(it));
        for new in other.0 {
            if !self.0.iter().any(|old| covers(old, &new)) {
                self.0.retain(|old| !covers(&new, old));
                self.0.push(new);
            }
        }
        self
    }

    fn and(&self, other: &Self) -> Self {
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        pairs.fold(Self::default(), |all, (left, right)| {
            let more = right.iter().filter(|it| !left.contains(it));
            all.or(Self(vec![left.iter().chain(more).cloned().collect()]))
        })
    }

    /// The need with each name replaced by the need that `replacement` gives for it.
    pub fn replace(&self, replacement: impl Fn(&str) -> Self) -> Self {
        let always = Self::name("VK_VERSION_1_0");
        let all_of = |names: &Vec<String>| {
            names.iter().fold(always.clone(), |all, name| all.and(&replacement(name)))
        };
        self.0.iter().map(all_of).fold(Self::default(), Self::or)
    }

    /// The need's text, versions first; empty if every device meets it.
    pub fn text(&self) -> String {
        let mut alternatives: Vec<_> = self.0.iter().map(|names| names.join(" and ")).collect();
        alternatives.sort_by_key(|it| !it.starts_with("VK_VERSION") || it.contains(' '));
        alternatives.join(" or ")
    }
}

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
        // A block with a condition is where two extensions meet. vk.xml often has none for where
        // they meet after one of them was promoted.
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

#[cfg(test)]
mod tests {
    use super::Need;

    #[test]
    fn expressions_become_plain_alternatives() {
        let text = |expression| Need::parse(expression).text();
        assert_eq!(text("((a,b)+c),VK_VERSION_1_2"), "VK_VERSION_1_2 or a and c or b and c");
        assert_eq!(text("a,b+c"), "a and c or b and c");
        assert_eq!(text("(a+b),a"), "a");
        assert_eq!(text("a,VK_BASE_VERSION_1_0"), "");
    }
}

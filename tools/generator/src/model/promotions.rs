//! Which extensions and versions stand for each other, because one was promoted to the other.

use std::collections::BTreeMap;

use vulkan_registry::Extension;

use super::{index::Model, need::Need, registry::extensions};

/// For each extension that has one, the extension or version that took it over.
type Successors<'a> = BTreeMap<&'a str, &'a str>;

/// The promotions that vk.xml declares.
pub struct Promotions<'a> {
    promoted: Successors<'a>,
    deprecated: Successors<'a>,
}

impl<'a> Promotions<'a> {
    /// The promotions alone.
    pub fn of(model: &'a Model) -> Self {
        Self { promoted: successors(model, |it| &it.promotedto), deprecated: Successors::new() }
    }

    /// Also lets an extension be replaced by what deprecates it, though not the other way round.
    pub fn with_deprecations(model: &'a Model) -> Self {
        Self { deprecated: successors(model, |it| &it.deprecatedby), ..Self::of(model) }
    }

    /// The need for `name`, or for anything that it became.
    pub fn or_later(&self, name: &str) -> Need {
        let next = |it: &&str| self.promoted.get(it).or(self.deprecated.get(it)).copied();
        std::iter::successors(Some(name), next).map(Need::name).fold(Need::default(), Need::or)
    }

    /// `need`, with each extension replaced by a choice of itself, of what it became, and of the
    /// extensions that were promoted to it. A version stays: no one extension stands for all of it.
    pub fn widen(&self, need: &Need) -> Need {
        need.replace(|name| {
            let earlier = self.promoted.iter().filter(|it| *it.1 == name);
            let earlier = earlier.filter(|_| !name.starts_with("VK_VERSION"));
            earlier.map(|it| Need::name(it.0)).fold(self.or_later(name), Need::or)
        })
    }
}

fn successors(model: &Model, attribute: fn(&Extension) -> &Option<String>) -> Successors<'_> {
    let pairs = extensions(&model.registry).filter_map(|it| {
        Some((it.name.as_deref()?, attribute(it).as_deref().filter(|name| !name.is_empty())?))
    });
    pairs.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_promotion_widens_a_need_in_both_directions_and_a_deprecation_in_one() {
        let promotions = Promotions {
            promoted: [("ext", "khr"), ("khr", "VK_VERSION_1_4")].into(),
            deprecated: [("old", "ext")].into(),
        };
        let widened = |text| promotions.widen(&Need::parse(text)).text();
        assert_eq!(widened("ext"), "VK_VERSION_1_4 or ext or khr");
        assert_eq!(widened("khr"), "VK_VERSION_1_4 or khr or ext");
        assert_eq!(widened("old"), "VK_VERSION_1_4 or old or ext or khr");
        assert_eq!(widened("VK_VERSION_1_4"), "VK_VERSION_1_4");
        assert_eq!(widened("a+ext"), "a and ext or a and khr or a and VK_VERSION_1_4");
        assert_eq!(widened("VK_VERSION_1_0"), "");
    }
}

//! Which extensions and versions stand for each other, because one was promoted to the other.

use std::collections::BTreeMap;

use vulkan_registry::Extension;

use super::{Model, Need, extensions};

/// For each extension, the extension or version that took it over.
pub struct Promotions<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Promotions<'a> {
    /// The promotions that vk.xml declares.
    pub fn of(model: &'a Model) -> Self {
        Self::by(model, |it| it.promotedto.as_deref())
    }

    /// Also counts an extension that is deprecated in favour of another as promoted to it.
    pub fn with_deprecations(model: &'a Model) -> Self {
        Self::by(model, |it| it.promotedto.as_deref().or(it.deprecatedby.as_deref()))
    }

    fn by(model: &'a Model, successor: fn(&Extension) -> Option<&str>) -> Self {
        let pairs = extensions(&model.registry).filter_map(|it| {
            Some((it.name.as_deref()?, successor(it).filter(|name| !name.is_empty())?))
        });
        Self(pairs.collect())
    }

    /// `need`, with each extension replaced by a choice of itself, of what it became, and of the
    /// extensions that became it. A version stays as it is: no one extension stands for all of it.
    pub fn widen(&self, need: &Need) -> Need {
        need.replace(|name| {
            let becomes_it = |other: &&str| self.lineage(other).any(|it| it == name);
            let is_extension = !name.starts_with("VK_VERSION");
            let earlier = self.0.keys().copied().filter(|it| is_extension && becomes_it(it));
            self.lineage(name).chain(earlier).map(Need::name).fold(Need::default(), Need::or)
        })
    }

    /// `name`, what it was promoted to, what that was promoted to, and so on.
    fn lineage<'n>(&'n self, name: &'n str) -> impl Iterator<Item = &'n str> {
        std::iter::successors(Some(name), |it| self.0.get(it).copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extension_is_widened_in_both_directions_and_a_version_is_not() {
        let promotions = Promotions([("ext", "khr"), ("khr", "VK_VERSION_1_4")].into());
        let widened = |text| promotions.widen(&Need::parse(text)).text();
        assert_eq!(widened("ext"), "VK_VERSION_1_4 or ext or khr");
        assert_eq!(widened("khr"), "VK_VERSION_1_4 or khr or ext");
        assert_eq!(widened("VK_VERSION_1_4"), "VK_VERSION_1_4");
        assert_eq!(widened("a+ext"), "a and ext or a and khr or a and VK_VERSION_1_4");
        assert_eq!(widened("VK_VERSION_1_0"), "");
    }
}

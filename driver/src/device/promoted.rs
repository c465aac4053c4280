//! Finds the equivalents on this GPU of the extensions and versions that a program had on another.
//!
//! An extension is promoted to another extension or to a version, and a GPU may have any of these
//! forms. On the GPU that a profile was learned on, nothing here adds anything.

use std::collections::BTreeSet;

use vkwarm_recipe::{Profile, features, needs};

use super::{Offer, enabled, rules};

/// The extensions and features that stand in for the parts of `profile` that `offer` lacks.
pub(super) fn substitutes(profile: &Profile, offer: &Offer) -> BTreeSet<&'static str> {
    let mut found = BTreeSet::new();
    for lacking in profile.extensions.iter().filter(|it| !offer.has(it)) {
        if !promotion_chain(lacking).any(|it| needs::version(it).is_some() && offer.has(it)) {
            let earlier =
                promoted().filter(|&it| promotion_chain(it).any(|later| later == lacking));
            found.extend(promotion_chain(lacking).chain(earlier).find(|it| offer.has(it)));
        }
    }
    if had_newer_version(profile, offer) {
        let requested = profile.application.api_version;
        let is_lost =
            |name| needs::version(name).is_some_and(|it| offer.version < it && it <= requested);
        found.extend(promoted().filter(|it| promotion_chain(it).any(is_lost)));
        let switches = rules::CORE_WITHOUT_FEATURE.iter().filter(|it| is_lost(it.0));
        found.extend(switches.map(|it| it.1));
    }
    found.retain(|it| offer.has(it));
    found
}

/// Whether the program's device had a later Vulkan version than `offer`. The requested version does
/// not tell, since programs ask for more than their GPU has. But a feature that the program enabled
/// without that feature's extension must have come from a version.
fn had_newer_version(profile: &Profile, offer: &Offer) -> bool {
    let has = |name: &str| enabled::has(offer.version, &profile.extensions, name);
    profile.features.iter().any(|feature| {
        let mut sources = features::sources(feature).peekable();
        sources.peek().is_some() && !sources.any(|need| needs::is_met(need, has))
    })
}

/// Every extension that was promoted to another extension or to a version.
fn promoted() -> impl Iterator<Item = &'static str> {
    needs::promotions().map(|it| it.0)
}

/// What `extension` was promoted to, what that was promoted to, and so on.
fn promotion_chain(extension: &str) -> impl Iterator<Item = &'static str> + use<> {
    let successor = |name: &str| needs::promotions().find(|it| it.0 == name).map(|it| it.1);
    std::iter::successors(successor(extension), move |it| successor(it))
}

//! The Vulkan version and the instance extensions that a device's instance must be created with.

use std::collections::BTreeSet;

use ash::vk;
use vkwarm_recipe::{Origin, Profile, needs};

/// The newest Vulkan version whose features this crate knows.
const NEWEST_VERSION: u32 = vk::make_api_version(0, 1, 4, 0);

/// The `apiVersion` to ask for in place of a program's own.
///
/// It is at least 1.1: pipeline binaries need that, and so does asking a GPU for its features.
pub fn instance_version(requested: u32) -> u32 {
    requested.max(vk::API_VERSION_1_1)
}

/// The `apiVersion` of a worker's instance. An inferred profile that names no version gets the
/// newest.
pub fn instance_version_for(profile: &Profile) -> u32 {
    match (profile.origin, profile.application.api_version) {
        (Origin::Inferred, 0) => NEWEST_VERSION,
        (_, requested) => instance_version(requested),
    }
}

/// The instance extensions that a profile's device extensions depend on. A worker enables those
/// that the loader has; a device extension whose dependency is missing is left out.
pub fn instance_extensions(profile: &Profile) -> BTreeSet<&'static str> {
    let version = instance_version_for(profile);
    let is_core = |name: &str| needs::version(name).is_some_and(|it| it <= version);
    let mut found = BTreeSet::new();
    let needed = profile.needs.iter().flat_map(|need| needs::alternatives(need).flatten());
    let names = profile.extensions.iter().map(String::as_str).chain(needed);
    let mut pending: Vec<_> = names.filter_map(needs::extension).collect();
    while let Some(extension) = pending.pop() {
        let Some(depends) = extension.depends.filter(|it| !needs::is_met(it, is_core)) else {
            continue;
        };
        let named = needs::alternatives(depends).flatten().filter_map(needs::extension);
        pending.extend(named.filter(|it| it.is_instance && found.insert(it.name)));
    }
    found
}

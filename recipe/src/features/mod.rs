//! Device features by canonical name.
//!
//! A feature's name is its member's name, whichever struct carries it, so a promotion changes
//! nothing. Where two unrelated structs use one member name, one of them takes its vendor's suffix,
//! as in `meshShaderNV`; the generator pins which.

mod chain;
#[rustfmt::skip]
mod generated;

use std::{collections::HashMap, sync::LazyLock};

pub use chain::{Chain, UnknownStruct, core, of_device, of_physical_device};

/// The sType of `VkPhysicalDeviceFeatures2`, which stands for Vulkan 1.0's features.
pub const CORE: i32 = ash::vk::StructureType::PHYSICAL_DEVICE_FEATURES_2.as_raw();

/// A struct that is an sType, a pNext and one `VkBool32` for each feature.
struct Struct {
    s_type: i32,
    /// The versions and extensions that provide the struct, written as a need.
    sources: &'static str,
    /// Whether it is a `VkPhysicalDeviceVulkan1xFeatures`, which absorbs other structs.
    absorbs: bool,
    /// The suffix that turns its members' names into their canonical names.
    suffix: &'static str,
    features: &'static [&'static str],
}

impl Struct {
    fn find(s_type: i32) -> Option<&'static Self> {
        let index = generated::STRUCTS.binary_search_by_key(&s_type, |it| it.s_type).ok()?;
        Some(&generated::STRUCTS[index])
    }

    /// The structs that carry `feature`, an absorbing one before the feature's own.
    fn carrying(feature: &str) -> &'static [&'static Self] {
        static CARRIERS: LazyLock<HashMap<&str, Vec<&Struct>>> = LazyLock::new(|| {
            let mut carriers = HashMap::<_, Vec<_>>::new();
            let (first, then) = generated::STRUCTS.iter().partition::<Vec<_>, _>(|it| it.absorbs);
            for carrier in first.into_iter().chain(then) {
                for &feature in carrier.features {
                    carriers.entry(feature).or_default().push(carrier);
                }
            }
            carriers
        });
        CARRIERS.get(feature).map_or(&[], Vec::as_slice)
    }

    fn member(&self, feature: &'static str) -> &'static str {
        feature.strip_suffix(self.suffix).unwrap_or(feature)
    }
}

/// Each member of the feature struct with this sType, and its canonical name.
pub fn members(s_type: i32) -> impl Iterator<Item = (&'static str, &'static str)> {
    let pairs =
        |carrier: &'static Struct| carrier.features.iter().map(|&it| (carrier.member(it), it));
    Struct::find(s_type).into_iter().flat_map(pairs)
}

/// The canonical name of a feature struct's member.
pub fn name(s_type: i32, member: &str) -> Option<&'static str> {
    members(s_type).find(|&(it, _)| it == member).map(|(_, name)| name)
}

/// The sType of a feature's own struct, and the member's name there.
pub fn locate(feature: &str) -> Option<(i32, &'static str)> {
    let carrier = Struct::carrying(feature).last()?;
    let feature = carrier.features.iter().find(|&&it| it == feature)?;
    Some((carrier.s_type, carrier.member(feature)))
}

/// The needs of which a device must meet one before `feature` can be enabled; none if no such
/// feature is known.
pub fn sources(feature: &str) -> impl Iterator<Item = &'static str> {
    Struct::carrying(feature).iter().map(|carrier| carrier.sources)
}

#[cfg(test)]
mod tests;

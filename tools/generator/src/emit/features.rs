//! Emits the table of feature structs and their members' canonical names.

use std::collections::BTreeMap;

use crate::model::{Model, Struct, sources};

/// Structs whose members take a suffix, because an unrelated struct uses the same names.
///
/// Profiles store these names, so never change a line. When a new struct clashes with an old one,
/// list the new one.
const SUFFIXED: [(&str, &str); 8] = [
    ("VkPhysicalDeviceBufferDeviceAddressFeaturesEXT", "EXT"),
    ("VkPhysicalDeviceCooperativeMatrixFeaturesNV", "NV"),
    ("VkPhysicalDeviceCooperativeMatrixMaintenance1FeaturesEXT", "EXT"),
    ("VkPhysicalDeviceDeviceGeneratedCommandsFeaturesNV", "NV"),
    ("VkPhysicalDeviceFaultFeaturesKHR", "KHR"),
    ("VkPhysicalDeviceMeshShaderFeaturesNV", "NV"),
    ("VkPhysicalDeviceOpacityMicromapFeaturesKHR", "KHR"),
    ("VkPhysicalDeviceRayTracingInvocationReorderFeaturesNV", "NV"),
];

const HEAD: &str = "VkPhysicalDeviceFeatures2";

pub fn emit(model: &Model) -> String {
    let sources = sources(model);
    let mut structs: Vec<_> = model.extenders(HEAD).chain(model.find_struct(HEAD)).collect();
    structs.sort_by_key(|it| it.s_type);
    let mut owners = BTreeMap::new();
    let mut text = "use super::Struct;\n\npub(super) static STRUCTS: &[Struct] = &[\n".to_string();
    for item in structs {
        let absorbs = item.name.starts_with("VkPhysicalDeviceVulkan1");
        let features = features(model, item);
        for feature in features.iter().filter(|_| !absorbs) {
            if let Some(other) = owners.insert(feature.clone(), &item.name) {
                panic!("{other} and {} both have {feature}: give the newer a suffix", item.name);
            }
        }
        let sources =
            if item.name == HEAD { "VK_VERSION_1_0".into() } else { sources[&item.name].text() };
        let (s_type, suffix) =
            (item.s_type.expect("a chained struct has an sType"), suffix(&item.name));
        text += &format!(
            "    // {}\n    Struct {{ s_type: {s_type}, sources: {sources:?}, absorbs: {absorbs}, \
             suffix: {suffix:?}, features: &{features:?} }},\n",
            item.name
        );
    }
    text + "];"
}

/// The canonical name of a feature struct's member.
pub fn canonical(model: &Model, owner: &str, member: &str) -> String {
    format!("{member}{}", suffix(model.resolve(owner)))
}

fn suffix(owner: &str) -> &'static str {
    SUFFIXED.iter().find(|it| it.0 == owner).map_or("", |it| it.1)
}

fn features(model: &Model, item: &Struct) -> Vec<String> {
    let members = match model.find_struct("VkPhysicalDeviceFeatures") {
        Some(core) if item.name == HEAD => &core.members[..],
        _ => &item.members[2..],
    };
    let names = members.iter().map(|member| {
        assert_eq!(member.decl.ty, "VkBool32", "{} holds more than features", item.name);
        canonical(model, &item.name, &member.decl.name)
    });
    names.collect()
}

//! Emits the tables of what extensions, SPIR-V, structs and values need of a device.

use std::collections::BTreeMap;

use heck::{AsShoutySnakeCase, AsUpperCamelCase};
use vulkan_registry::{
    RegistryContent, SpirvCapabilitiesContent, SpirvCapabilityContent, SpirvCapabilityEnable,
    SpirvExtensionContent, SpirvExtensionsContent,
};

use super::{features, names::type_name, scope};
use crate::model::{self, Model, Need, Promotions, sources};

/// Capabilities by their names in vk.xml, and by their older names in the `spirv` crate's grammar.
const RENAMED: [(&str, &str); 3] = [
    ("CooperativeMatrixPerElementOperationsEXT", "CooperativeMatrixPerElementOperationsNV"),
    ("CooperativeMatrixReductionsEXT", "CooperativeMatrixReductionsNV"),
    ("RayTracingOpacityMicromapKHR", "RayTracingOpacityMicromapEXT"),
];

/// Each extension, with what it depends on and what it was promoted to.
pub fn extensions(model: &Model) -> String {
    let rows = model::extensions(&model.registry).map(|it| {
        let name = it.name.as_ref().expect("an extension has a name");
        let is_instance = it.typ.as_deref() == Some("instance");
        let depends = it.depends.as_deref().map(|it| Need::parse(it).text());
        let depends = depends.filter(|it| !it.is_empty());
        (
            name,
            format!(
                "Extension {{ name: {name:?}, is_instance: {is_instance}, depends: {depends:?} }}"
            ),
        )
    });
    let promotions = model::extensions(&model.registry).filter_map(|it| {
        let pair = it.name.as_ref().zip(it.promotedto.as_ref())?;
        Some((pair.0, format!("{pair:?}")))
    });
    "use super::Extension;\n\n".to_string()
        + &table("EXTENSIONS", "Extension", rows)
        + &table("PROMOTIONS", "(&str, &str)", promotions)
}

/// Each command that Vulkan 1.0 lacks, with what provides it.
pub fn commands(model: &Model) -> String {
    let all = model::providers(model).into_iter().map(|(name, need)| (name, need.text()));
    let rows = all.filter(|it| !it.1.is_empty()).map(|row| (row.0, format!("{row:?}")));
    table("COMMANDS", "(&str, &str)", rows)
}

/// The SPIR-V capabilities and extensions that Vulkan allows. An extension has two needs: the one
/// that makes it valid, and a wider one that takes in promotions and deprecations.
pub fn spirv(model: &Model) -> String {
    let (mut capabilities, mut extensions) = (BTreeMap::new(), BTreeMap::new());
    for content in &model.registry.contents {
        if let RegistryContent::SpirvCapabilities(all) = content {
            for SpirvCapabilitiesContent::SpirvCapability(it) in &all.contents {
                let name = it.name.as_ref().expect("a capability has a name");
                // vk.xml gives no numbers, and names a few that SPIR-V's grammar has not published.
                let in_grammar = RENAMED.iter().find(|it| it.0 == name).map_or(&**name, |it| it.1);
                let Ok(number) = in_grammar.parse::<spirv::Capability>().map(|it| it as u32) else {
                    continue;
                };
                let (_, need) = capabilities.entry(number).or_insert((name, Need::default()));
                for SpirvCapabilityContent::Enable(way) in &it.contents {
                    *need = std::mem::take(need).or(Need::name(&enabler(model, way)));
                }
            }
        } else if let RegistryContent::SpirvExtensions(all) = content {
            for SpirvExtensionsContent::SpirvExtension(it) in &all.contents {
                let ways = it.contents.iter().filter_map(|SpirvExtensionContent::Enable(way)| {
                    way.version.as_deref().or(way.extension.as_deref()).map(Need::name)
                });
                let name = it.name.as_ref().expect("an extension has a name");
                extensions.insert(name, ways.fold(Need::default(), Need::or));
            }
        }
    }
    let capabilities = (capabilities.iter())
        .map(|(number, (name, need))| (number, format!("{:?}", (number, name, need.text()))));
    let promotions = Promotions::with_deprecations(model);
    let extensions = extensions.iter().map(|(name, need)| {
        (name, format!("{:?}", (name, need.text(), promotions.widen(need).text())))
    });
    table("CAPABILITIES", "(u32, &str, &str)", capabilities)
        + &table("EXTENSIONS", "(&str, &str, &str)", extensions)
}

/// The name of the feature, version, extension or property that allows a capability. A property
/// goes by its member's name, or by the bit that it must hold.
fn enabler(model: &Model, way: &SpirvCapabilityEnable) -> String {
    let feature = way.struc.as_deref().zip(way.feature.as_deref());
    let bit = way.value.clone().filter(|value| value != "VK_TRUE");
    (feature.map(|(owner, member)| features::canonical(model, owner, member)))
        .or(way.version.clone().or(way.extension.clone()).or(bit).or(way.member.clone()))
        .expect("a capability is allowed by something")
}

/// The versions and extensions that provide each stored struct, and each value of the enums that
/// those structs hold.
pub fn state(model: &Model) -> String {
    let sources = sources(model);
    let need = |name: &str| sources.get(name).map(Need::text).unwrap_or_default();
    let (mut structs, mut members, mut enums) = (Vec::new(), Vec::new(), BTreeMap::new());
    for item in scope::stored(model).into_iter().filter(|it| !it.is_union) {
        let id = format!("Id::{}", type_name(&item.name));
        if item.s_type.is_some() && !need(&item.name).is_empty() {
            structs.push(format!("({id}, {:?})", need(&item.name)));
        }
        for member in scope::stored_members(item) {
            let group = model.resolve(&member.decl.ty).replace("Flags", "FlagBits");
            if model.enums.get(&group).is_some_and(|values| !values.is_empty()) {
                let name = AsShoutySnakeCase(type_name(&group)).to_string();
                members.push(format!("({id}, {:?}, &{name})", member.decl.name));
                enums.insert(group, name);
            }
        }
    }
    let mut text = "use super::state::Enum;\nuse crate::schema::Id;\n\n".to_string();
    text += &table("STRUCTS", "(Id, &str)", (0..).zip(structs));
    text += &table("MEMBERS", "(Id, &str, &Enum)", (0..).zip(members));
    for (group, name) in enums {
        let is_flags = group.contains("FlagBits");
        text +=
            &format!("pub(super) static {name}: Enum = Enum {{ is_flags: {is_flags}, values: &[\n");
        for (value, name) in values(model, &group) {
            text += &format!("    {:?},\n", (value, name, with_own_feature(name, need(name))));
        }
        text += "] };\n\n";
    }
    text
}

/// Each dynamic state of `VK_EXT_extended_dynamic_state3` has a feature that is named after it.
fn with_own_feature(value: &str, need: String) -> String {
    let state = value.strip_prefix("VK_DYNAMIC_STATE_").and_then(|it| it.rsplit_once('_'));
    let Some((state, _vendor)) = state else { return need };
    let feature = format!("extendedDynamicState3{}", AsUpperCamelCase(state));
    need.replace("VK_EXT_extended_dynamic_state3", &feature)
}

/// An enum's values, or the single bits of a flags type. `VkPipelineCreateFlagBits` also gets the
/// bits of `VkPipelineCreateFlagBits2`.
fn values<'a>(model: &'a Model, group: &str) -> BTreeMap<u64, &'a String> {
    let wider = (group == "VkPipelineCreateFlagBits").then_some("VkPipelineCreateFlagBits2");
    let all = wider.into_iter().chain([group]).flat_map(|group| &model.enums[group]);
    let numbered = all.filter_map(|(name, &value)| Some((u64::try_from(value).ok()?, name)));
    numbered.filter(|(value, _)| !group.contains("FlagBits") || value.is_power_of_two()).collect()
}

/// A static slice of `rows`, sorted by their keys.
fn table<K: Ord>(name: &str, ty: &str, rows: impl Iterator<Item = (K, String)>) -> String {
    let rows: BTreeMap<_, _> = rows.collect();
    let lines: Vec<_> = rows.values().map(|row| format!("    {row},\n")).collect();
    format!("pub(super) static {name}: &[{ty}] = &[\n{}];\n\n", lines.concat())
}

//! A stage's settings: its flags, specialization and chained structs.

use vkwarm_recipe::{Hash, schema::SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, tree::Node};

use super::key::key;

/// A stage's flags, specialization and chained structs: all of it but the shader.
#[derive(Debug)]
pub struct Settings {
    /// The identity of a pipeline whose stage of this kind has these settings.
    pub exemplar: Hash,
    /// The id and size of each specialization constant that they set.
    pub constants: Vec<(u32, u32)>,
    /// Whether the settings have flags or chained structs, as for subgroups or descriptor mappings.
    /// Those suit only shaders with the same workgroup, constants and bindings.
    pub are_shader_specific: bool,
    /// Whether they map the shader's bindings to descriptor heaps.
    pub has_mappings: bool,
}

impl Settings {
    /// The settings of `stage`, and a key that equal settings share.
    pub fn of(stage: &Node, exemplar: Hash) -> (u128, Self) {
        let entries =
            stage.node("pSpecializationInfo").into_iter().flat_map(|it| it.nodes("pMapEntries"));
        let constants =
            entries.map(|it| (it.number("constantID") as u32, it.number("size") as u32));
        let are_shader_specific = stage.number("flags") != 0 || !stage.chain.is_empty();
        let has_mappings =
            stage.chained(&SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT).is_some();
        (
            key(stage, &["module", "pName"]),
            Self { exemplar, constants: constants.collect(), are_shader_specific, has_mappings },
        )
    }
}

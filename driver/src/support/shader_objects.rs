//! Checks one unlinked shader object, or those of one call that links.

use ash::vk::ShaderStageFlags as Stage;
use vkwarm_recipe::{tree::Node, vk::shader_create::LINK_STAGE_EXT};

use super::{
    device_support::Support,
    facts::Lookup,
    refusal::{Checked, ensure_valid},
    stages::is_unknown_stage,
};

impl Support {
    pub(super) fn check_shader_objects(&self, root: &Node, lookup: Lookup<'_>) -> Checked {
        ensure_valid(root.number("createInfoCount") > 0, "it has no shader")?;
        let graphics = Stage::ALL_GRAPHICS | Stage::TASK_EXT | Stage::MESH_EXT;
        let mut linked = Stage::empty();
        for (info, module) in root.nodes("pCreateInfos").zip(root.get("pModules").elements()) {
            let stage = self.check_stage_of(module, info, lookup)?;
            let is_for_graphics = graphics.contains(stage) || is_unknown_stage(stage);
            if info.number("flags") & u64::from(LINK_STAGE_EXT) != 0 {
                ensure_valid(is_for_graphics, "it links a stage that is not for graphics")?;
                ensure_valid(!linked.contains(stage), "it links one stage twice")?;
                linked |= stage;
            }
            let is_allowed = is_for_graphics || stage == Stage::COMPUTE;
            ensure_valid(is_allowed, "it has a stage that no shader object can have")?;
            self.check_pipeline_layout(info, lookup)?;
        }
        let has_both = linked.contains(Stage::VERTEX | Stage::MESH_EXT);
        ensure_valid(!has_both, "it links a vertex and a mesh stage")
    }
}

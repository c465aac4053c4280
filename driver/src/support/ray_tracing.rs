//! Ray-tracing pipelines.

use ash::vk::{SHADER_UNUSED_KHR, ShaderStageFlags as Stage};
use vkwarm_recipe::{tree::Node, vk::shader_group_type::GENERAL_KHR};

use super::{Checked, Lookup, Support, has_layout, in_range, is_library, links, valid, within};

/// Each member of a group that names a stage, and the stages that it may name.
const MEMBERS: [(&str, &[Stage]); 4] = [
    ("generalShader", &[Stage::RAYGEN_KHR, Stage::MISS_KHR, Stage::CALLABLE_KHR]),
    ("closestHitShader", &[Stage::CLOSEST_HIT_KHR]),
    ("anyHitShader", &[Stage::ANY_HIT_KHR]),
    ("intersectionShader", &[Stage::INTERSECTION_KHR]),
];

impl Support {
    pub(super) fn ray_tracing(&self, pipeline: &Node, lookup: Lookup<'_>) -> Checked {
        has_layout(pipeline)?;
        let limits = &self.properties.ray_tracing;
        let depth = pipeline.number("maxPipelineRayRecursionDepth");
        within("maxRayRecursionDepth", depth, limits.max_ray_recursion_depth)?;
        if let Some(interface) = pipeline.node("pLibraryInterface") {
            let size = interface.number("maxPipelineRayHitAttributeSize");
            within("maxRayHitAttributeSize", size, limits.max_ray_hit_attribute_size)?;
        }
        let stages = pipeline.nodes("pStages").map(|it| self.stage(it, lookup));
        let stages = stages.collect::<Checked<Vec<_>>>()?;
        let traces = |stage| MEMBERS.iter().any(|it| it.1.contains(stage));
        valid(stages.iter().all(traces), "it has a stage that does not trace rays")?;
        let may_lack_start = links(pipeline.node("pLibraryInfo"), lookup)? || is_library(pipeline);
        valid(may_lack_start || stages.contains(&Stage::RAYGEN_KHR), "it generates no rays")?;
        pipeline.nodes("pGroups").try_for_each(|group| check_group(group, &stages))
    }
}

/// Drivers read only the members that a group's type has, so the others may hold anything.
fn check_group(group: &Node, stages: &[Stage]) -> Checked {
    let is_general = group.number("type") == u64::from(GENERAL_KHR);
    let (general, hit) = MEMBERS.split_at(1);
    for (member, allowed) in if is_general { general } else { hit } {
        let index = group.number(member);
        if is_general || index != u64::from(SHADER_UNUSED_KHR) {
            in_range("stage", index, stages.len())?;
            valid(
                allowed.contains(&stages[index as usize]),
                "a group names the wrong kind of stage",
            )?;
        }
    }
    Ok(())
}

//! Checks ray-tracing pipelines.

use ash::vk::{SHADER_UNUSED_KHR, ShaderStageFlags as Stage};
use vkwarm_recipe::{tree::Node, vk::shader_group_type::GENERAL_KHR};

use super::{
    device_support::Support,
    facts::{Lookup, StageList, libraries},
    pipeline::{ensure_layout, is_library},
    refusal::{Checked, Refusal, ensure_valid, ensure_within_limit},
    stages::is_unknown_stage,
};

/// Each member of a group that names a stage, and the stages that it may name.
const GROUP_MEMBERS: [(&str, &[Stage]); 4] = [
    ("generalShader", &[Stage::RAYGEN_KHR, Stage::MISS_KHR, Stage::CALLABLE_KHR]),
    ("closestHitShader", &[Stage::CLOSEST_HIT_KHR]),
    ("anyHitShader", &[Stage::ANY_HIT_KHR]),
    ("intersectionShader", &[Stage::INTERSECTION_KHR]),
];

impl Support {
    pub(super) fn check_ray_tracing(
        &self,
        pipeline: &Node,
        lookup: Lookup<'_>,
    ) -> Checked<StageList> {
        ensure_layout(pipeline)?;
        let limits = &self.properties.ray_tracing;
        let depth = pipeline.number("maxPipelineRayRecursionDepth");
        ensure_within_limit("maxRayRecursionDepth", depth, limits.max_ray_recursion_depth)?;
        if let Some(interface) = pipeline.node("pLibraryInterface") {
            let size = interface.number("maxPipelineRayHitAttributeSize");
            ensure_within_limit("maxRayHitAttributeSize", size, limits.max_ray_hit_attribute_size)?;
        }
        let stages = pipeline.nodes("pStages").map(|it| self.check_stage(it, lookup));
        let stages = stages.collect::<Checked<Vec<_>>>()?;
        let traces = |&stage| {
            is_unknown_stage(stage) || GROUP_MEMBERS.iter().any(|it| it.1.contains(&stage))
        };
        ensure_valid(stages.iter().all(traces), "it has a stage that does not trace rays")?;
        let libraries = libraries(pipeline.node("pLibraryInfo"), lookup)?;
        let may_lack_start = !libraries.is_empty() || is_library(pipeline);
        ensure_valid(
            may_lack_start || stages.contains(&Stage::RAYGEN_KHR),
            "it generates no rays",
        )?;
        let stages = StageList::new(stages, libraries);
        pipeline.nodes("pGroups").try_for_each(|group| check_group(group, &stages))?;
        Ok(stages)
    }
}

/// Checks that a shader group names existing stages of the right kinds. Drivers read only the
/// members that belong to the group's type, so the others may hold anything.
fn check_group(group: &Node, stages: &StageList) -> Checked {
    let is_general = group.number("type") == u64::from(GENERAL_KHR);
    let (general, hit) = GROUP_MEMBERS.split_at(1);
    for (member, allowed) in if is_general { general } else { hit } {
        let index = group.number(member);
        if is_general || index != u64::from(SHADER_UNUSED_KHR) {
            let stage = stages.get(index).ok_or_else(|| {
                let count = stages.length;
                Refusal::Invalid(format!("it names stage {index}, but there are only {count}"))
            })?;
            ensure_valid(allowed.contains(&stage), "a group names the wrong kind of stage")?;
        }
    }
    Ok(())
}

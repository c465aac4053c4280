//! Ray-tracing pipelines.

use ash::vk::{SHADER_UNUSED_KHR, ShaderStageFlags as Stage};
use vkwarm_recipe::{tree::Node, vk::shader_group_type::GENERAL_KHR};

use super::{
    Checked, Facts, Lookup, Refusal, Summary, Support, has_layout, is_library, libraries,
    stages::is_unknown, valid, within,
};

/// Each member of a group that names a stage, and the stages that it may name.
const MEMBERS: [(&str, &[Stage]); 4] = [
    ("generalShader", &[Stage::RAYGEN_KHR, Stage::MISS_KHR, Stage::CALLABLE_KHR]),
    ("closestHitShader", &[Stage::CLOSEST_HIT_KHR]),
    ("anyHitShader", &[Stage::ANY_HIT_KHR]),
    ("intersectionShader", &[Stage::INTERSECTION_KHR]),
];

/// The stages that a pipeline's groups index: its own, and then those of each library in turn.
///
/// The libraries' lists are shared and not copied, since a few nested libraries that each link the
/// one before many times would make a flat list of any length.
#[derive(Debug, Default)]
pub(super) struct StageList {
    own: Vec<Stage>,
    /// Each library, after the index of its first stage.
    libraries: Vec<(u64, Facts)>,
    length: u64,
}

impl StageList {
    fn new(own: Vec<Stage>, libraries: Vec<Facts>) -> Self {
        let mut list = Self { length: own.len() as u64, own, libraries: Vec::new() };
        for library in libraries {
            let length = Self::of(&library).map_or(0, |it| it.length);
            list.libraries.push((list.length, library));
            list.length = list.length.saturating_add(length);
        }
        list
    }

    fn of(pipeline: &Facts) -> Option<&Self> {
        if let Summary::Pipeline { stages, .. } = &*pipeline.0 { Some(stages) } else { None }
    }

    fn get(&self, index: u64) -> Option<Stage> {
        match self.libraries[..self.libraries.partition_point(|it| it.0 <= index)].last() {
            Some((first, library)) => Self::of(library)?.get(index - first),
            None => self.own.get(usize::try_from(index).ok()?).copied(),
        }
    }
}

impl Support {
    pub(super) fn ray_tracing(&self, pipeline: &Node, lookup: Lookup<'_>) -> Checked<StageList> {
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
        let traces = |&stage| is_unknown(stage) || MEMBERS.iter().any(|it| it.1.contains(&stage));
        valid(stages.iter().all(traces), "it has a stage that does not trace rays")?;
        let libraries = libraries(pipeline.node("pLibraryInfo"), lookup)?;
        let may_lack_start = !libraries.is_empty() || is_library(pipeline);
        valid(may_lack_start || stages.contains(&Stage::RAYGEN_KHR), "it generates no rays")?;
        let stages = StageList::new(stages, libraries);
        pipeline.nodes("pGroups").try_for_each(|group| check_group(group, &stages))?;
        Ok(stages)
    }
}

/// Drivers read only the members that a group's type has, so the others may hold anything.
fn check_group(group: &Node, stages: &StageList) -> Checked {
    let is_general = group.number("type") == u64::from(GENERAL_KHR);
    let (general, hit) = MEMBERS.split_at(1);
    for (member, allowed) in if is_general { general } else { hit } {
        let index = group.number(member);
        if is_general || index != u64::from(SHADER_UNUSED_KHR) {
            let stage = stages.get(index).ok_or_else(|| {
                let count = stages.length;
                Refusal::Invalid(format!("it names stage {index}, but there are only {count}"))
            })?;
            valid(allowed.contains(&stage), "a group names the wrong kind of stage")?;
        }
    }
    Ok(())
}

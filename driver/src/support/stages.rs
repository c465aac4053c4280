//! Checks shader modules, the pipeline stages that name them, and compute pipelines.

use ash::vk::ShaderStageFlags as Stage;
use vkwarm_recipe::{
    schema,
    spirv::{EntryPoint, ExecutionMode, ExecutionModel, Module, Workgroup},
    tree::{Node, Value},
};

use super::{
    device_support::Support,
    facts::{Lookup, Shader, Summary, facts},
    pipeline::ensure_layout,
    refusal::{Checked, Refusal, ensure_valid, ensure_within_limit},
};

const WITH_WORKGROUP: Stage =
    Stage::from_raw(Stage::COMPUTE.as_raw() | Stage::TASK_EXT.as_raw() | Stage::MESH_EXT.as_raw());

impl Support {
    pub(super) fn check_shader(&self, module: &Module<'_>, code: &[u8]) -> Checked<Shader> {
        let entries = &module.entry_points;
        entries.iter().try_for_each(|entry| self.check_modes(module, entry))?;
        let allowed = self.properties.subgroup.supported_stages;
        if module.uses_subgroups() && !entries.iter().any(|it| allowed.contains(it.stage())) {
            let reason = "the device has no subgroup operations in a shader's stage";
            return Err(Refusal::Unsupported(reason.into()));
        }
        let has_workgroup = entries.iter().any(|it| WITH_WORKGROUP.intersects(it.stage()));
        Ok(Shader {
            entry_points: entries.iter().map(|it| (it.name.into(), it.stage())).collect(),
            code: has_workgroup.then(|| code.into()),
        })
    }

    fn check_modes(&self, module: &Module<'_>, entry: &EntryPoint<'_>) -> Checked {
        let (limits, mesh) = (self.limits(), &self.properties.mesh);
        let mode = |mode| module.mode(entry, mode).map_or(0, |operands| operands[0]);
        let vertices = mode(ExecutionMode::OutputVertices);
        match entry.model() {
            Some(ExecutionModel::Geometry) => {
                ensure_within_limit(
                    "maxGeometryOutputVertices",
                    vertices,
                    limits.max_geometry_output_vertices,
                )?;
                let invocations = mode(ExecutionMode::Invocations);
                ensure_within_limit(
                    "maxGeometryShaderInvocations",
                    invocations,
                    limits.max_geometry_shader_invocations,
                )
            }
            Some(ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation) => {
                ensure_within_limit(
                    "maxTessellationPatchSize",
                    vertices,
                    limits.max_tessellation_patch_size,
                )
            }
            Some(ExecutionModel::MeshEXT) => {
                ensure_within_limit(
                    "maxMeshOutputVertices",
                    vertices,
                    mesh.max_mesh_output_vertices,
                )?;
                let primitives = mode(ExecutionMode::OutputPrimitivesEXT);
                ensure_within_limit(
                    "maxMeshOutputPrimitives",
                    primitives,
                    mesh.max_mesh_output_primitives,
                )
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_compute(&self, pipeline: &Node, lookup: Lookup<'_>) -> Checked {
        ensure_layout(pipeline)?;
        let stage = pipeline.node("stage").map(|it| self.check_stage(it, lookup)).transpose()?;
        let computes = stage.is_some_and(|it| it == Stage::COMPUTE || is_unknown_stage(it));
        ensure_valid(computes, "its stage is not a compute stage")
    }

    /// Checks one `VkPipelineShaderStageCreateInfo`, and says which stage it is.
    pub(super) fn check_stage(&self, info: &Node, lookup: Lookup<'_>) -> Checked<Stage> {
        self.check_stage_of(info.get("module"), info, lookup)
    }

    /// Checks a pipeline's stage or a shader object, whose code is `module`.
    pub(super) fn check_stage_of(
        &self,
        module: &Value,
        info: &Node,
        lookup: Lookup<'_>,
    ) -> Checked<Stage> {
        let stage = Stage::from_raw(info.number("stage") as u32);
        let name = String::from_utf8_lossy(info.get("pName").bytes());
        let found = facts(module, "a shader", lookup)?;
        // An entry point whose execution model is not known has an empty stage.
        let expected = if is_unknown_stage(stage) { Stage::empty() } else { stage };
        let is_named = |it: &(Box<str>, Stage)| *it.0 == name && it.1 == expected;
        let shader = match &*found.0 {
            Summary::Shader(it) if !stage.is_empty() && it.entry_points.iter().any(is_named) => it,
            _ => {
                let reason = format!("its {stage:?} shader has no entry point {name:?}");
                return Err(Refusal::Invalid(reason));
            }
        };
        let constants = specialization(info)?;
        self.check_subgroup_size(info, stage)?;
        if let Some(module) = shader.code.as_ref().and_then(|code| Module::parse(code).ok())
            && let Some(entry) = module.entry_point(&name, stage)
        {
            let value =
                |id| constants.binary_search_by_key(&id, |it| it.0).ok().map(|at| constants[at].1);
            self.check_workgroup(entry, module.workgroup(entry, &value))?;
        }
        Ok(stage)
    }

    fn check_subgroup_size(&self, info: &Node, stage: Stage) -> Checked {
        let required =
            info.chained(&schema::PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
        let Some(size) = required.map(|it| it.number("requiredSubgroupSize")) else {
            return Ok(());
        };
        let offered = &self.properties.subgroup_size;
        let sizes = u64::from(offered.min_subgroup_size)..=offered.max_subgroup_size.into();
        // A device with only one subgroup size need not list the stages that can require a size.
        let may_choose =
            offered.required_subgroup_size_stages.contains(stage) || sizes.start() == sizes.end();
        if size.is_power_of_two() && sizes.contains(&size) && may_choose {
            return Ok(());
        }
        let reason = format!("the device cannot run a {stage:?} shader in subgroups of {size}");
        Err(Refusal::Unsupported(reason))
    }

    fn check_workgroup(&self, entry: &EntryPoint<'_>, workgroup: Workgroup) -> Checked {
        let (limits, mesh) = (self.limits(), &self.properties.mesh);
        let (kind, sizes, invocations, shared) = match entry.model() {
            Some(ExecutionModel::GLCompute) => (
                "Compute",
                limits.max_compute_work_group_size,
                limits.max_compute_work_group_invocations,
                limits.max_compute_shared_memory_size,
            ),
            Some(ExecutionModel::TaskEXT) => (
                "Task",
                mesh.max_task_work_group_size,
                mesh.max_task_work_group_invocations,
                mesh.max_task_shared_memory_size,
            ),
            Some(ExecutionModel::MeshEXT) => (
                "Mesh",
                mesh.max_mesh_work_group_size,
                mesh.max_mesh_work_group_invocations,
                mesh.max_mesh_shared_memory_size,
            ),
            _ => return Ok(()),
        };
        ensure_within_limit(&format!("max{kind}SharedMemorySize"), workgroup.shared_bytes, shared)?;
        let Some(size) = workgroup.size else { return Ok(()) };
        ensure_valid(!size.contains(&0), "its workgroup is empty")?;
        for (axis, (size, limit)) in size.into_iter().zip(sizes).enumerate() {
            ensure_within_limit(&format!("max{kind}WorkGroupSize[{axis}]"), size, limit)?;
        }
        let total = size.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        ensure_within_limit(&format!("max{kind}WorkGroupInvocations"), total, invocations)
    }
}

/// Whether `stage` is a single stage bit that Vulkan added after the ray-tracing stages. Neither
/// its execution model nor the pipelines that may have it are known here, so it is left to the
/// driver.
pub(super) fn is_unknown_stage(stage: Stage) -> bool {
    stage.as_raw().is_power_of_two() && stage.as_raw() > Stage::CALLABLE_KHR.as_raw()
}

/// Each specialization constant's id and low 32 bits, by rising id.
fn specialization(stage: &Node) -> Checked<Vec<(u32, u32)>> {
    let Some(info) = stage.node("pSpecializationInfo") else { return Ok(Vec::new()) };
    let data = info.get("pData").bytes();
    let constants = info.nodes("pMapEntries").map(|entry| {
        let (offset, size) = (entry.number("offset"), entry.number("size"));
        let is_inside = offset.saturating_add(size) <= data.len() as u64;
        ensure_valid(is_inside, "a specialization constant lies outside its data")?;
        let bytes = data[offset as usize..][..size as usize].iter().take(4);
        let value = bytes.rfold(0, |value, &byte| value << 8 | u32::from(byte));
        Ok((entry.number("constantID") as u32, value))
    });
    let mut constants = constants.collect::<Checked<Vec<_>>>()?;
    constants.sort_by_key(|it| it.0);
    Ok(constants)
}

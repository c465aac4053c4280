//! Reads from a compute pipeline's recipe what is needed to analyse and run it.

use std::{collections::BTreeMap, ops::Range};

use ash::vk;
use vkwarm_recipe::{
    Object, Reference, schema,
    tree::{Node, Value},
    vk::{descriptor_binding, pipeline_create, set_layout_create},
};

use crate::unproven::Unproven;

/// A compute pipeline's shader, specialization and layout.
#[derive(Clone, Debug, Default)]
pub struct Description {
    pub code: Vec<u8>,
    pub entry: String,
    /// The bytes of each specialization constant, by id.
    pub constants: BTreeMap<u32, Vec<u8>>,
    /// The subgroup size that the pipeline requires, if any.
    pub subgroup_size: Option<u32>,
    pub has_full_subgroups: bool,
    pub layout: Option<Reference>,
    pub sets: Vec<Set>,
    pub push_constants: Option<PushConstants>,
}

/// A descriptor set's layout.
#[derive(Clone, Debug, Default)]
pub struct Set {
    pub layout: Option<Reference>,
    pub flags: vk::DescriptorSetLayoutCreateFlags,
    pub bindings: Vec<LayoutBinding>,
}

/// One binding of a layout.
#[derive(Clone, Debug, Default)]
pub struct LayoutBinding {
    pub binding: u32,
    pub descriptor: vk::DescriptorType,
    pub count: u32,
    /// Whether the compute stage can use the binding.
    pub is_visible: bool,
    pub has_immutable_samplers: bool,
}

/// The push constants of the compute stage.
#[derive(Clone, Debug)]
pub struct PushConstants {
    pub bytes: Range<u32>,
    pub stages: vk::ShaderStageFlags,
}

/// Gives the object that a recipe names.
type Read<'a> = &'a dyn Fn(Reference) -> Option<Object>;

impl Description {
    pub fn of(pipeline: &Object, read: Read) -> Result<Self, Unproven> {
        const UNBINDABLE: u64 = pipeline_create::DESCRIPTOR_BUFFER_EXT
            | pipeline_create::DESCRIPTOR_HEAP_EXT
            | pipeline_create::PROTECTED_ACCESS_ONLY
            | pipeline_create::LIBRARY_KHR;
        let pipeline = decode(pipeline)?;
        if pipeline.number("flags") & UNBINDABLE != 0 {
            return Err(Unproven::unsupported("descriptor buffers, heaps or protected memory"));
        }
        let stage = pipeline.node("stage").ok_or_else(malformed_recipe)?;
        let layout = decode(&referenced_object(pipeline.get("layout"), read)?)?;
        let sets = layout.get("pSetLayouts").elements().iter().map(|it| Set::of(it, read));
        let subgroups = &schema::PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO;
        let flags = vk::PipelineShaderStageCreateFlags::from_raw(stage.number("flags") as u32);
        Ok(Self {
            code: referenced_object(stage.get("module"), read)?.bytes,
            entry: String::from_utf8_lossy(stage.get("pName").bytes()).into(),
            constants: constants(stage)?,
            subgroup_size: stage
                .chained(subgroups)
                .map(|it| it.number("requiredSubgroupSize") as u32),
            has_full_subgroups: flags
                .contains(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS),
            layout: pipeline.get("layout").reference(),
            sets: sets.collect::<Result<_, _>>()?,
            push_constants: push_constants(&layout)?,
        })
    }
}

impl Set {
    fn of(handle: &Value, read: Read) -> Result<Self, Unproven> {
        const KNOWN: u32 =
            set_layout_create::PUSH_DESCRIPTOR | set_layout_create::UPDATE_AFTER_BIND_POOL;
        if handle.reference().is_none() {
            return Ok(Self::default());
        }
        let layout = decode(&referenced_object(handle, read)?)?;
        let flags = layout.number("flags") as u32;
        let more = layout.chained(&schema::DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
        let more = more.map_or(&[][..], |it| it.get("pBindingFlags").elements());
        let varies =
            |it: &Value| it.number() as u32 & descriptor_binding::VARIABLE_DESCRIPTOR_COUNT != 0;
        if flags & !KNOWN != 0 || more.iter().any(varies) {
            return Err(Unproven::unsupported(
                "a descriptor set of variable size or a special kind",
            ));
        }
        let bindings = layout.nodes("pBindings").map(|it| LayoutBinding {
            binding: it.number("binding") as u32,
            descriptor: vk::DescriptorType::from_raw(it.number("descriptorType") as i32),
            count: it.number("descriptorCount") as u32,
            is_visible: stages(it).contains(vk::ShaderStageFlags::COMPUTE),
            has_immutable_samplers: !it.get("pImmutableSamplers").elements().is_empty(),
        });
        Ok(Self {
            layout: handle.reference(),
            flags: vk::DescriptorSetLayoutCreateFlags::from_raw(flags),
            bindings: bindings.collect(),
        })
    }
}

fn constants(stage: &Node) -> Result<BTreeMap<u32, Vec<u8>>, Unproven> {
    let mut constants = BTreeMap::new();
    let Some(info) = stage.node("pSpecializationInfo") else { return Ok(constants) };
    for entry in info.nodes("pMapEntries") {
        let number = |name| usize::try_from(entry.number(name)).ok();
        let bytes = || info.get("pData").bytes().get(number("offset")?..)?.get(..number("size")?);
        let bytes = bytes().filter(|bytes| bytes.len() <= 8).ok_or_else(malformed_recipe)?;
        // Drivers differ in which of two values they take.
        if constants.insert(entry.number("constantID") as u32, bytes.into()).is_some() {
            return Err(Unproven::unsupported("two values for one specialization constant"));
        }
    }
    Ok(constants)
}

/// The compute stage's range of push constants. `vkCmdPushConstants` must name every stage that
/// shares the pushed bytes, and those bytes must lie within the range of each such stage.
fn push_constants(layout: &Node) -> Result<Option<PushConstants>, Unproven> {
    let ranges = || layout.nodes("pPushConstantRanges");
    let bytes = |it: &Node| {
        let start = it.number("offset") as u32;
        start..start.saturating_add(it.number("size") as u32)
    };
    let own = ranges().find(|it| stages(it).contains(vk::ShaderStageFlags::COMPUTE));
    let Some(own) = own.map(bytes) else { return Ok(None) };
    let mut all = vk::ShaderStageFlags::empty();
    for other in ranges().filter(|it| bytes(it).start < own.end && own.start < bytes(it).end) {
        if bytes(other).start > own.start || bytes(other).end < own.end {
            return Err(Unproven::unsupported("push constants that another stage shares in part"));
        }
        all |= stages(other);
    }
    Ok(Some(PushConstants { bytes: own, stages: all }))
}

fn stages(node: &Node) -> vk::ShaderStageFlags {
    vk::ShaderStageFlags::from_raw(node.number("stageFlags") as u32)
}

fn referenced_object(handle: &Value, read: Read) -> Result<Object, Unproven> {
    handle.reference().and_then(read).ok_or_else(malformed_recipe)
}

fn decode(object: &Object) -> Result<Node, Unproven> {
    Node::decode(object).map_err(|_| malformed_recipe())
}

fn malformed_recipe() -> Unproven {
    Unproven::Invalid("a part of its recipe is missing or malformed".into())
}

//! A pipeline layout, with its sets written out.

use std::collections::BTreeMap;

use ash::vk::{DescriptorType, ShaderStageFlags as Stage};
use vkwarm_recipe::{
    Reference, schema,
    spirv::Binding,
    tree::{Node, Value},
    vk::set_layout_create::DESCRIPTOR_BUFFER_EXT,
};

use super::Shader;

#[derive(Debug)]
struct Descriptors {
    /// The descriptors' type, or each type that a mutable descriptor can take.
    types: Vec<DescriptorType>,
    count: u64,
    stages: Stage,
}

#[derive(Debug, Default)]
pub struct Layout {
    /// None for a pipeline that uses descriptor heaps.
    pub reference: Option<Reference>,
    /// Whether its sets are for descriptor buffers, if it has sets.
    pub uses_buffers: Option<bool>,
    bindings: BTreeMap<(u32, u32), Descriptors>,
    /// Each range of push constants: its stages, start and end.
    ranges: Vec<(Stage, u64, u64)>,
}

impl Layout {
    pub fn of(reference: Reference, node: &dyn Fn(Reference) -> Option<Node>) -> Option<Self> {
        let info = node(reference)?;
        let ranges = info.nodes("pPushConstantRanges");
        let ranges = ranges
            .map(|it| (stages(it), it.number("offset"), it.number("offset") + it.number("size")));
        let mut layout =
            Self { reference: Some(reference), ranges: ranges.collect(), ..Self::default() };
        for (index, set) in (0..).zip(info.get("pSetLayouts").elements()) {
            if let Some(set) = set.reference() {
                layout.add_set(index, &node(set)?);
            }
        }
        Some(layout)
    }

    fn add_set(&mut self, index: u32, set: &Node) {
        self.uses_buffers = Some(set.number("flags") & u64::from(DESCRIPTOR_BUFFER_EXT) != 0);
        let mutable = set.chained(&schema::MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT);
        let mut lists = mutable.into_iter().flat_map(|it| it.nodes("pMutableDescriptorTypeLists"));
        for binding in set.nodes("pBindings") {
            let list = lists.next().map_or(&[][..], |it| it.get("pDescriptorTypes").elements());
            let types = list.iter().chain([binding.get("descriptorType")]).map(Value::number);
            let descriptors = Descriptors {
                types: types.map(|it| DescriptorType::from_raw(it as i32)).collect(),
                count: binding.number("descriptorCount"),
                stages: stages(binding),
            };
            self.bindings.insert((index, binding.number("binding") as u32), descriptors);
        }
    }

    /// Whether it holds all the descriptors and push constants that `shader` uses.
    pub fn serves(&self, shader: &Shader) -> bool {
        let has_constants = shader.interface.push_constants.is_none_or(|(start, end)| {
            let covers = |it: &(Stage, u64, u64)| it.1 <= start.into() && u64::from(end) <= it.2;
            self.ranges.iter().any(|it| it.0.contains(shader.stage) && covers(it))
        });
        has_constants && shader.interface.bindings.iter().all(|it| self.holds(it, shader.stage))
    }

    fn holds(&self, wanted: &Binding, stage: Stage) -> bool {
        self.bindings.get(&(wanted.set, wanted.binding)).is_some_and(|it| {
            it.stages.contains(stage)
                && it.count >= wanted.count.max(1).into()
                && it.types.iter().any(|&descriptor| wanted.resource.accepts(descriptor))
        })
    }

    /// How many bindings and push constant ranges differ from the layout that `shaders` alone would
    /// suggest.
    pub fn slack(&self, shaders: &[&Shader]) -> usize {
        let declared = shaders
            .iter()
            .flat_map(|it| it.interface.bindings.iter().chain(&it.interface.idle_bindings));
        let mut declared: Vec<_> = declared.map(|it| (it.set, it.binding)).collect();
        declared.sort_unstable();
        declared.dedup();
        let shared = declared.iter().filter(|it| self.bindings.contains_key(it)).count();
        let used_end =
            shaders.iter().filter_map(|it| it.interface.push_constants).map(|it| it.1.into()).max();
        let ends_differ = used_end != self.ranges.iter().map(|it| it.2).max();
        self.bindings.len() + declared.len() - 2 * shared + usize::from(ends_differ)
    }
}

fn stages(node: &Node) -> Stage {
    Stage::from_raw(node.number("stageFlags") as u32)
}

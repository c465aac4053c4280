//! What is remembered of a checked object, for the checks of the objects that refer to it.

use std::sync::Arc;

use ash::vk::ShaderStageFlags as Stage;
use vkwarm_recipe::{
    Reference,
    tree::{Node, Value},
};

use super::{
    descriptor_counts::DescriptorCounts,
    refusal::{Checked, Refusal, ensure_valid},
};

/// What the checks of an object's users need to know of it. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Facts(pub(super) Arc<Summary>);

/// The contents of [`Facts`], by the kind of object.
#[derive(Debug)]
pub(super) enum Summary {
    Shader(Shader),
    SetLayout(DescriptorCounts),
    RenderPass(Vec<AttachmentFormats>),
    /// A pipeline, with its ray-tracing stages if it has any.
    Pipeline {
        is_library: bool,
        stages: StageList,
    },
    Other,
}

/// Gives the facts of an object that has been checked.
pub(super) type Lookup<'a> = &'a dyn Fn(Reference) -> Option<Facts>;

/// The facts of a shader module.
#[derive(Debug)]
pub(super) struct Shader {
    pub entry_points: Vec<(Box<str>, Stage)>,
    /// The SPIR-V, kept only if the shader has a workgroup, whose size each pipeline can
    /// specialize.
    pub code: Option<Box<[u8]>>,
}

/// The formats that one subpass, or one dynamic rendering, draws to. 0 is no attachment.
#[derive(Clone, Debug, Default)]
pub(super) struct AttachmentFormats {
    pub colour: Vec<u64>,
}

/// The stages that a pipeline's groups index: its own, and then those of each library in turn.
///
/// The libraries' lists are shared and not copied, since a few nested libraries that each link the
/// one before many times would make a flat list of any length.
#[derive(Debug, Default)]
pub(super) struct StageList {
    own: Vec<Stage>,
    /// For each library, the index of its first stage and its facts.
    libraries: Vec<(u64, Facts)>,
    pub length: u64,
}

impl StageList {
    pub fn new(own: Vec<Stage>, libraries: Vec<Facts>) -> Self {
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

    pub fn get(&self, index: u64) -> Option<Stage> {
        match self.libraries[..self.libraries.partition_point(|it| it.0 <= index)].last() {
            Some((first, library)) => Self::of(library)?.get(index - first),
            None => self.own.get(usize::try_from(index).ok()?).copied(),
        }
    }
}

/// The facts of the object that `handle` refers to. A null handle is refused, and `what` names it
/// in the reason.
pub(super) fn facts(handle: &Value, what: &str, lookup: Lookup<'_>) -> Checked<Facts> {
    handle
        .reference()
        .and_then(lookup)
        .ok_or_else(|| Refusal::Invalid(format!("{what} is missing")))
}

/// The libraries that a `VkPipelineLibraryCreateInfoKHR` links, in its order.
pub(super) fn libraries(info: Option<&Node>, lookup: Lookup<'_>) -> Checked<Vec<Facts>> {
    let handles = info.map_or(&[][..], |it| it.get("pLibraries").elements());
    let checked = handles.iter().map(|handle| {
        let found = facts(handle, "a library", lookup)?;
        let is_library = matches!(*found.0, Summary::Pipeline { is_library: true, .. });
        ensure_valid(is_library, "it links a pipeline that is no library")?;
        Ok(found)
    });
    checked.collect()
}

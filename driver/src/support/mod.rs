//! Checks an object against a device before the driver sees it.
//!
//! Drivers trust their input, so what a device lacks must be found here, and so must the mistakes
//! in a recipe that would crash one. This is not validation: real programs break rules that drivers
//! do not mind, and those pipelines are let through.

mod abilities;
mod formats;
mod graphics;
mod layouts;
mod passes;
mod ray_tracing;
mod stages;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use ash::vk;
use vkwarm_recipe::{
    Kind, Object, Reference, needs,
    spirv::Module,
    tree::{Node, Value},
};

use crate::device::{Enabled, Offer, Properties};
use abilities::Abilities;
pub use formats::Formats;

/// Why an object must not reach the driver.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// It needs something that this device lacks.
    #[error("{0}")]
    Unsupported(String),
    /// It is wrong on any device.
    #[error("{0}")]
    Invalid(String),
}

type Checked<T = ()> = Result<T, Refusal>;

/// What the checks of an object's users need to know of it. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Facts(Arc<Summary>);

#[derive(Debug)]
enum Summary {
    Shader(stages::Shader),
    SetLayout(layouts::Counts),
    RenderPass(Vec<passes::Targets>),
    /// A pipeline, with its ray-tracing stages if it has any.
    Pipeline {
        is_library: bool,
        stages: ray_tracing::StageList,
    },
    Other,
}

/// Gives the facts of an object that has been checked.
type Lookup<'a> = &'a dyn Fn(Reference) -> Option<Facts>;

/// What one device can take.
pub struct Support {
    abilities: Abilities,
    properties: Properties,
    formats: Formats,
}

impl Support {
    /// Describes a device that was made with `enabled` from `offer`.
    pub fn new(offer: &Offer, enabled: &Enabled, formats: Formats) -> Self {
        Self {
            abilities: Abilities::new(offer, enabled),
            properties: offer.properties.clone(),
            formats,
        }
    }

    /// Names the first thing that is wrong with `object`, or that the device lacks for it.
    ///
    /// `lookup` gives what this returned for each object that `object` refers to.
    pub fn check(&self, object: &Object, lookup: Lookup<'_>) -> Result<Facts, Refusal> {
        let summary = if object.kind == Kind::Shader {
            let module = Module::parse(&object.bytes)
                .map_err(|error| Refusal::Invalid(format!("a shader is not SPIR-V: {error}")))?;
            self.abilities.check_shader(&needs::of_module(&module))?;
            Summary::Shader(self.shader(&module, &object.bytes)?)
        } else {
            let node = Node::decode(object).map_err(|error| Refusal::Invalid(error.to_string()))?;
            self.check_node(object.kind, &node, lookup)?
        };
        Ok(Facts(Arc::new(summary)))
    }

    fn check_node(&self, kind: Kind, node: &Node, lookup: Lookup<'_>) -> Checked<Summary> {
        self.abilities.check_state(&needs::of_node(node))?;
        let mut stages = ray_tracing::StageList::default();
        match kind {
            Kind::SetLayout => return self.set_layout(node).map(Summary::SetLayout),
            Kind::RenderPass | Kind::RenderPass2 => {
                return self.render_pass(node).map(Summary::RenderPass);
            }
            Kind::PipelineLayout => self.pipeline_layout(node, lookup)?,
            Kind::YcbcrConversion => self.formats.check(node.number("format"), formats::SAMPLED)?,
            Kind::Graphics => self.graphics(node, lookup)?,
            Kind::Compute => self.compute(node, lookup)?,
            Kind::RayTracing => stages = self.ray_tracing(node, lookup)?,
            Kind::Shader | Kind::Sampler => {}
        }
        Ok(match kind.is_pipeline() {
            true => Summary::Pipeline { is_library: is_library(node), stages },
            false => Summary::Other,
        })
    }

    fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.properties.core.limits
    }
}

fn is_library(pipeline: &Node) -> bool {
    pipeline.number("flags") & vkwarm_recipe::vk::pipeline_create::LIBRARY_KHR != 0
}

/// The facts behind a handle, which must not be null.
fn facts(handle: &Value, what: &str, lookup: Lookup<'_>) -> Checked<Facts> {
    handle
        .reference()
        .and_then(lookup)
        .ok_or_else(|| Refusal::Invalid(format!("{what} is missing")))
}

/// The libraries that a `VkPipelineLibraryCreateInfoKHR` links, in its order.
fn libraries(info: Option<&Node>, lookup: Lookup<'_>) -> Checked<Vec<Facts>> {
    let handles = info.map_or(&[][..], |it| it.get("pLibraries").elements());
    let checked = handles.iter().map(|handle| {
        let found = facts(handle, "a library", lookup)?;
        let is_library = matches!(*found.0, Summary::Pipeline { is_library: true, .. });
        valid(is_library, "it links a pipeline that is no library")?;
        Ok(found)
    });
    checked.collect()
}

fn has_layout(pipeline: &Node) -> Checked {
    let uses_heaps =
        pipeline.number("flags") & vkwarm_recipe::vk::pipeline_create::DESCRIPTOR_HEAP_EXT != 0;
    valid(uses_heaps || pipeline.get("layout").reference().is_some(), "it has no layout")
}

fn valid(holds: bool, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(Refusal::Invalid(otherwise.to_owned())) }
}

/// Refuses an index that is not below `count`.
fn in_range(what: &str, index: u64, count: usize) -> Checked {
    if index < count as u64 {
        return Ok(());
    }
    Err(Refusal::Invalid(format!("it names {what} {index}, but there are only {count}")))
}

/// Refuses a value above the limit called `name`.
fn within(name: &str, value: impl Into<u64>, limit: u32) -> Checked {
    let value = value.into();
    if value <= limit.into() {
        return Ok(());
    }
    Err(Refusal::Unsupported(format!("it needs a {name} of {value}, and the device has {limit}")))
}

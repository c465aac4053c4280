//! Checks an object against a device before the driver sees it.
//!
//! Drivers trust their input, so what a device lacks must be found here, and so must the mistakes
//! in a recipe that would crash one. This is not validation: real programs break rules that drivers
//! do not mind, and those pipelines are let through.

mod capabilities;
mod descriptor_counts;
mod device_support;
mod facts;
mod formats;
mod graphics;
mod layouts;
mod pipeline;
mod ray_tracing;
mod refusal;
mod render_passes;
mod shader_objects;
mod stages;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use vkwarm_recipe::{Kind, Object, needs, spirv::Module, tree::Node};

pub use device_support::Support;
pub use facts::Facts;
use facts::{Lookup, StageList, Summary};
pub use formats::Formats;
use pipeline::is_library;
use refusal::Checked;
pub use refusal::Refusal;

impl Support {
    /// Names the first thing that is wrong with `object`, or that the device lacks for it.
    ///
    /// `lookup` gives the [`Facts`] that this function returned for each object that `object`
    /// refers to.
    pub fn check(&self, object: &Object, lookup: Lookup<'_>) -> Result<Facts, Refusal> {
        let summary = if object.kind == Kind::Shader {
            let module = Module::parse(&object.bytes)
                .map_err(|error| Refusal::Invalid(format!("a shader is not SPIR-V: {error}")))?;
            self.capabilities.check_shader(&needs::of_module(&module))?;
            Summary::Shader(self.check_shader(&module, &object.bytes)?)
        } else {
            let node = Node::decode(object).map_err(|error| Refusal::Invalid(error.to_string()))?;
            self.check_node(object.kind, &node, lookup)?
        };
        Ok(Facts(Arc::new(summary)))
    }

    fn check_node(&self, kind: Kind, node: &Node, lookup: Lookup<'_>) -> Checked<Summary> {
        self.capabilities.check_state(&needs::of_node(node))?;
        let mut stages = StageList::default();
        match kind {
            Kind::SetLayout => return self.check_set_layout(node).map(Summary::SetLayout),
            Kind::RenderPass | Kind::RenderPass2 => {
                return self.check_render_pass(node).map(Summary::RenderPass);
            }
            Kind::PipelineLayout => self.check_pipeline_layout(node, lookup)?,
            Kind::YcbcrConversion => self.formats.check(node.number("format"), formats::SAMPLED)?,
            Kind::Graphics => self.check_graphics(node, lookup)?,
            Kind::Compute => self.check_compute(node, lookup)?,
            Kind::RayTracing => stages = self.check_ray_tracing(node, lookup)?,
            Kind::ShaderObjects => self.check_shader_objects(node, lookup)?,
            Kind::Shader | Kind::Sampler => {}
        }
        Ok(match kind.is_vk_pipeline() {
            true => Summary::Pipeline { is_library: is_library(node), stages },
            false => Summary::Other,
        })
    }
}

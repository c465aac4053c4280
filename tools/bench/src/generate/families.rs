//! A family is a few shaders and the pipelines that use them.

use std::io::{self, Write};

use ash::vk::{
    DescriptorType, GraphicsPipelineLibraryFlagsEXT as Part, PipelineCreateFlags as Flags,
    ShaderStageFlags as Stage, StructureType,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use fastrand::Rng;
use serde_json::{Value, json};
use vkwarm_recipe::foz::Tag;

use super::{
    archive::{Archive, Class, NULL},
    options::Options,
    shaders,
    state::{self, State},
};

/// How many families of whole pipelines share a vertex shader, on average.
const VERTEX_SHADER_SHARING: u32 = 4;

pub struct Families<'a, W> {
    pub archive: Archive<W>,
    options: &'a Options,
    rng: Rng,
    graphics_layout: String,
    compute_layout: String,
    passes: Vec<String>,
    vertex_shader: Option<String>,
}

impl<'a, W: Write> Families<'a, W> {
    pub fn new(options: &'a Options, mut archive: Archive<W>) -> io::Result<Self> {
        let passes = (0..state::TARGETS.len())
            .map(|i| archive.object(Tag::RenderPass, "renderPasses", &state::render_pass(i)))
            .collect::<io::Result<_>>()?;
        let (image, buffer) =
            (DescriptorType::COMBINED_IMAGE_SAMPLER, DescriptorType::STORAGE_BUFFER);
        Ok(Self {
            graphics_layout: layout(&mut archive, image, Stage::VERTEX | Stage::FRAGMENT)?,
            compute_layout: layout(&mut archive, buffer, Stage::COMPUTE)?,
            passes,
            archive,
            options,
            rng: Rng::with_seed(options.seed),
            vertex_shader: None,
        })
    }

    pub fn add(&mut self) -> io::Result<()> {
        let Options { compute_percent, library_percent, family_size, .. } = *self.options;
        let size = family_size.max(1);
        match self.rng.u8(..100) {
            roll if roll < compute_percent => self.add_compute(size),
            roll if roll - compute_percent < library_percent => self.add_linked(size),
            _ => self.add_graphics(size),
        }
    }

    fn add_compute(&mut self, size: u32) -> io::Result<()> {
        let module = self.shader(shaders::compute)?;
        for index in 0..size {
            let mut stage = stage(Stage::COMPUTE, &module);
            let constant = (index as f32 + 2.25).to_le_bytes();
            stage["specializationInfo"] = json!({
                "dataSize": 4, "data": BASE64_STANDARD.encode(constant),
                "mapEntries": [{"constantID": 0, "offset": 0, "size": 4}],
            });
            let pipeline = json!({"flags": 0, "layout": self.compute_layout, "stage": stage});
            self.archive.pipeline(Class::Compute, pipeline)?;
        }
        Ok(())
    }

    fn add_graphics(&mut self, size: u32) -> io::Result<()> {
        let vertex = match self.vertex_shader.take() {
            Some(shared) if self.rng.u32(..VERTEX_SHADER_SHARING) != 0 => shared,
            _ => self.shader(shaders::vertex)?,
        };
        let stages = self.stages(&vertex)?;
        self.vertex_shader = Some(vertex);
        for state in State::distinct(self.rng.u32(..State::COUNT)).take(size as usize) {
            let pipeline = self.graphics(state, state::ALL_PARTS, &stages);
            self.archive.pipeline(Class::Graphics, pipeline)?;
        }
        Ok(())
    }

    /// Each state is linked twice, as games do: quickly, and then with link-time optimisation.
    fn add_linked(&mut self, size: u32) -> io::Result<()> {
        let vertex = self.shader(shaders::vertex)?;
        let stages = self.stages(&vertex)?;
        let base = State::numbered(self.rng.u32(..State::COUNT));
        let before_raster = self.library(base, Part::PRE_RASTERIZATION_SHADERS, &stages[..1])?;
        let fragment = self.library(base, Part::FRAGMENT_SHADER, &stages[1..])?;
        let ways = [Flags::empty(), Flags::LINK_TIME_OPTIMIZATION_EXT];
        let links = base.with_other_interfaces().flat_map(|state| ways.map(|flags| (state, flags)));
        for (state, flags) in links.take(size as usize) {
            let input = self.library(state, Part::VERTEX_INPUT_INTERFACE, &[])?;
            let output = self.library(state, Part::FRAGMENT_OUTPUT_INTERFACE, &[])?;
            let mut link = self.graphics(state, Part::empty(), &[]);
            link["flags"] = json!(flags.as_raw());
            link["pNext"] = json!([{
                "sType": StructureType::PIPELINE_LIBRARY_CREATE_INFO_KHR.as_raw(),
                "libraries": [input, before_raster, fragment, output],
            }]);
            self.archive.pipeline(Class::Link, link)?;
        }
        Ok(())
    }

    fn library(&mut self, state: State, part: Part, stages: &[Value]) -> io::Result<String> {
        let mut library = self.graphics(state, part, stages);
        let flags = Flags::LIBRARY_KHR | Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT;
        library["flags"] = json!(flags.as_raw());
        library["pNext"] = json!([{
            "sType": StructureType::GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT.as_raw(),
            "flags": part.as_raw(),
        }]);
        if stages.is_empty() {
            library["layout"] = json!(NULL);
        }
        if part == Part::VERTEX_INPUT_INTERFACE {
            library["renderPass"] = json!(NULL);
        }
        self.archive.pipeline(Class::Library, library)
    }

    fn graphics(&self, state: State, parts: Part, stages: &[Value]) -> Value {
        let mut pipeline = json!({
            "flags": 0, "layout": self.graphics_layout, "stages": stages,
            "renderPass": self.passes[state.target], "subpass": 0,
        });
        state.describe(parts, &mut pipeline);
        pipeline
    }

    /// The stages of a pipeline that has the shader `vertex` and a new fragment shader.
    fn stages(&mut self, vertex: &str) -> io::Result<[Value; 2]> {
        let fragment = self.shader(shaders::fragment)?;
        Ok([stage(Stage::VERTEX, vertex), stage(Stage::FRAGMENT, &fragment)])
    }

    fn shader(&mut self, make: fn(&mut Rng, u32) -> Vec<u8>) -> io::Result<String> {
        let steps = self.options.shader_steps.max(1);
        let steps = self.rng.u32(steps - steps / 4..=steps.saturating_add(steps / 4));
        self.archive.shader(&make(&mut self.rng, steps))
    }
}

fn stage(stage: Stage, module: &str) -> Value {
    json!({"flags": 0, "stage": stage.as_raw(), "module": module, "name": "main"})
}

/// A layout of one descriptor and one vector of push constants.
fn layout<W: Write>(
    archive: &mut Archive<W>,
    descriptor: DescriptorType,
    stages: Stage,
) -> io::Result<String> {
    let set = json!({"flags": 0, "bindings": [{
        "binding": 0, "descriptorType": descriptor.as_raw(), "descriptorCount": 1,
        "stageFlags": stages.as_raw(),
    }]});
    let layout = json!({
        "flags": 0,
        "setLayouts": [archive.object(Tag::SetLayout, "setLayouts", &set)?],
        "pushConstantRanges": [{"stageFlags": stages.as_raw(), "offset": 0, "size": 16}],
    });
    archive.object(Tag::PipelineLayout, "pipelineLayouts", &layout)
}

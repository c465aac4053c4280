//! Objects: a pipeline, or something that a pipeline refers to, as canonical bytes.

use serde::{Deserialize, Serialize};

use crate::Hash;

/// What an object describes. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[repr(u8)]
pub enum Kind {
    /// A SPIR-V module.
    Shader = 0,
    /// A sampler.
    Sampler = 1,
    /// A sampler's YCbCr conversion.
    YcbcrConversion = 2,
    /// A descriptor set layout.
    SetLayout = 3,
    /// A pipeline layout.
    PipelineLayout = 4,
    /// A render pass made by `vkCreateRenderPass`.
    RenderPass = 5,
    /// A render pass made by `vkCreateRenderPass2`.
    RenderPass2 = 6,
    /// A graphics pipeline, library or link.
    Graphics = 7,
    /// A compute pipeline.
    Compute = 8,
    /// A ray-tracing pipeline, library or link.
    RayTracing = 9,
    /// One unlinked shader object, or all those of one call that links.
    ShaderObjects = 10,
}

impl Kind {
    const ALL: [Self; 11] = [
        Self::Shader,
        Self::Sampler,
        Self::YcbcrConversion,
        Self::SetLayout,
        Self::PipelineLayout,
        Self::RenderPass,
        Self::RenderPass2,
        Self::Graphics,
        Self::Compute,
        Self::RayTracing,
        Self::ShaderObjects,
    ];

    /// The kind that is stored as `byte`.
    pub fn from_byte(byte: u8) -> Option<Self> {
        Self::ALL.get(usize::from(byte)).copied()
    }

    /// Whether objects of this kind are compiled, and so have usages and results. Shader objects
    /// count as pipelines in this sense.
    pub fn is_pipeline(self) -> bool {
        self.is_vk_pipeline() || self == Self::ShaderObjects
    }

    /// Whether an object of this kind is a `VkPipeline`.
    pub fn is_vk_pipeline(self) -> bool {
        matches!(self, Self::Graphics | Self::Compute | Self::RayTracing)
    }
}

/// One object's mention of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Reference {
    /// What the other object is.
    pub kind: Kind,
    /// The other object's name.
    pub hash: Hash,
}

/// A create-info as canonical bytes. A shader's bytes are its SPIR-V, unchanged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    /// What the bytes describe.
    pub kind: Kind,
    /// The canonical bytes.
    pub bytes: Vec<u8>,
}

impl Object {
    /// The object's name.
    pub fn hash(&self) -> Hash {
        Hash::of(&self.bytes)
    }
}

//! What goes into the analysis beside the shader, and the plan that comes out of it.

use ash::vk;

/// The choices that decide the input of one run.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    /// The value of every integer among the uniforms and push constants.
    pub parameter: u8,
    /// How many workgroups are dispatched, all along x.
    pub workgroups: u32,
}

/// The device's properties that the analysis depends on.
#[derive(Clone, Debug)]
pub struct DeviceProperties {
    /// The sizes that the device's subgroups can have.
    pub subgroup_sizes: Vec<u32>,
    /// The device's `maxUniformBufferRange`.
    pub uniform_bytes: u32,
}

/// Inputs on which a shader is safe, whatever its storage buffers and images hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// How many workgroups to dispatch along x.
    pub workgroups: u32,
    /// The push constants, from byte 0.
    pub push_constants: Vec<u8>,
    /// The buffer, image or sampler for each binding that the shader uses.
    pub resources: Vec<Resource>,
}

/// One binding. Each of its descriptors gets an object of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub set: u32,
    pub binding: u32,
    pub count: u32,
    pub descriptor: vk::DescriptorType,
    pub contents: Contents,
}

/// The buffer, image or sampler that a descriptor must refer to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// A buffer with exactly these bytes.
    Uniform(Vec<u8>),
    /// A buffer of exactly this many bytes.
    Storage(u64),
    /// An image of one level, with this width, height, and depth or number of layers.
    Image(ImageKind, [u32; 3]),
    /// A sampler that clamps to the edge, as those of combined descriptors must too.
    Sampler,
}

/// The view type and format of an image that fits a shader's declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageKind {
    pub view: vk::ImageViewType,
    pub format: vk::Format,
    pub texel_bytes: u32,
}

impl ImageKind {
    /// The extent that the image gets if the shader queries its size, or only samples it.
    pub(super) fn usual_extent(self) -> [u64; 3] {
        [128, 128, if self.view == vk::ImageViewType::TYPE_2D { 1 } else { 4 }]
    }

    /// The largest extent that every device allows.
    pub(super) fn largest_extent(self) -> [u64; 3] {
        if self.view == vk::ImageViewType::TYPE_3D { [256; 3] } else { [4096, 4096, 256] }
    }

    pub(super) fn axes(self) -> usize {
        if self.view == vk::ImageViewType::TYPE_2D { 2 } else { 3 }
    }
}

//! The caller's Vulkan device.

use ash::vk;

/// The device on which pipelines are run. The caller created it, and destroys it.
pub struct Device<'a> {
    /// The instance that the GPU belongs to.
    pub instance: &'a ash::Instance,
    /// The GPU.
    pub physical: vk::PhysicalDevice,
    /// The device, which has one queue of family 0.
    pub handle: vk::Device,
    /// Whether it is a null device, which compiles for a GPU that is not there.
    pub is_null: bool,
    /// Every size that its subgroups can have.
    pub subgroup_sizes: Vec<u32>,
}

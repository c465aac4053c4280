//! What the layer keeps for one instance.

use ash::vk;
use vkwarm_recipe::Application;

use crate::bare_launch::Mode;

pub struct Instance {
    pub get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// The next layer's functions.
    pub next: ash::Instance,
    pub mode: Mode,
    /// The program's `VkApplicationInfo`.
    pub application: Application,
    /// The `apiVersion` that the next layer got, which may be higher than the program's.
    pub version: u32,
    pub extensions: Vec<String>,
    pub has_allocator: bool,
}

//! What the layer keeps for one instance.

use ash::vk;
use vkwarm_protocol::launch::Settings;
use vkwarm_recipe::Application;

pub struct Instance {
    pub get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// The next layer's functions.
    pub next: ash::Instance,
    /// `None` where the layer is turned off.
    pub settings: Option<Settings>,
    /// What the program said of itself.
    pub application: Application,
    /// The `apiVersion` that went down, which may be higher than the program's.
    pub version: u32,
    pub extensions: Vec<String>,
    pub has_allocator: bool,
}

//! A Vulkan instance, and the GPUs that it lists.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};

use ash::vk;
use vkwarm_driver::device;
use vkwarm_protocol::worker::{Gpu, Refusal};
use vkwarm_recipe::{Hash, Profile, vk::PhysicalDevicePipelineBinaryPropertiesKHR};

/// One GPU as one instance sees it.
#[derive(Clone)]
pub struct PhysicalDevice {
    pub handle: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,

    pub gpu: Gpu,
    /// Its driver's `VkDriverId`.
    pub driver_id: i32,
}

/// A live `VkInstance`, with the version and the extensions that it was created with.
pub struct Instance {
    pub raw: ash::Instance,
    pub version: u32,
    pub extensions: Vec<&'static str>,
    /// Keeps the Vulkan loader's library in memory.
    _entry: ash::Entry,
}

/// Loads the Vulkan loader.
pub fn loader() -> Result<ash::Entry, Refusal> {
    // SAFETY: loading the system's loader runs only its own initialisers.
    unsafe { ash::Entry::load() }
        .map_err(|error| Refusal::NoDriver(format!("the Vulkan loader is missing: {error}")))
}

impl Instance {
    /// An instance that tells drivers what the program of `profile` told them.
    pub fn new(entry: &ash::Entry, profile: &Profile) -> Result<Self, Refusal> {
        let application = &profile.application;
        let terminated = |name: &Option<String>| CString::new(name.as_deref()?).ok();
        let (name, engine) = (terminated(&application.name), terminated(&application.engine));
        let version = device::instance_version_for(profile);
        let about = vk::ApplicationInfo {
            p_application_name: name.as_deref().map_or(std::ptr::null(), CStr::as_ptr),
            application_version: application.version,
            p_engine_name: engine.as_deref().map_or(std::ptr::null(), CStr::as_ptr),
            engine_version: application.engine_version,
            api_version: version,
            ..Default::default()
        };
        let extensions = offered_extensions(entry, profile);
        let names: Vec<_> = extensions.iter().filter_map(|it| CString::new(*it).ok()).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let info = vk::InstanceCreateInfo::default().application_info(&about);
        // SAFETY: all that the create-info points at outlives the call.
        let raw = unsafe { entry.create_instance(&info.enabled_extension_names(&names), None) }
            .map_err(|result| no_driver("vkCreateInstance", result))?;
        Ok(Self { raw, version, extensions, _entry: entry.clone() })
    }

    /// Every GPU, in the loader's order. There is at least one.
    pub fn gpus(&self) -> Result<Vec<PhysicalDevice>, Refusal> {
        // SAFETY: the instance is live.
        let handles = unsafe { self.raw.enumerate_physical_devices() }
            .map_err(|result| no_driver("vkEnumeratePhysicalDevices", result))?;
        if handles.is_empty() {
            return Err(Refusal::NoDriver("no Vulkan driver found a GPU".into()));
        }
        Ok(handles.into_iter().map(|handle| self.describe(handle)).collect())
    }

    fn describe(&self, handle: vk::PhysicalDevice) -> PhysicalDevice {
        let mut ids = vk::PhysicalDeviceIDProperties::default();
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        // SAFETY: the handle is this instance's, and each struct is asked only of a GPU that has it.
        let properties = unsafe {
            let properties = self.raw.get_physical_device_properties(handle);
            let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
            if properties.api_version >= vk::API_VERSION_1_2 {
                all = all.push_next(&mut driver);
            }
            if properties.api_version >= vk::API_VERSION_1_1 {
                self.raw.get_physical_device_properties2(handle, &mut all);
            }
            properties
        };
        let text = |name: Result<&CStr, _>| name.unwrap_or_default().to_string_lossy().into_owned();
        let driver_name = [driver.driver_name_as_c_str(), driver.driver_info_as_c_str()].map(text);
        let gpu = Gpu {
            name: text(properties.device_name_as_c_str()),
            uuid: Hash(ids.device_uuid),
            driver: driver_name.join(" ").trim().into(),

            api_version: properties.api_version,
        };
        PhysicalDevice { handle, properties, gpu, driver_id: driver.driver_id.as_raw() }
    }

    /// Whether a GPU that has VK_KHR_pipeline_binary can find binaries by create-info.
    pub fn has_internal_cache(&self, gpu: &PhysicalDevice) -> bool {
        let mut binary = PhysicalDevicePipelineBinaryPropertiesKHR::default();
        let p_next = (&raw mut binary).cast();
        let mut all = vk::PhysicalDeviceProperties2 { p_next, ..Default::default() };
        // SAFETY: the handle is this instance's, and the chain outlives the call.
        unsafe { self.raw.get_physical_device_properties2(gpu.handle, &mut all) };
        binary.pipeline_binary_internal_cache != 0
    }

    /// The algorithm behind the module identifiers of a GPU that has them.
    pub fn identifier_algorithm(&self, gpu: &PhysicalDevice) -> Hash {
        let mut identifiers = vk::PhysicalDeviceShaderModuleIdentifierPropertiesEXT::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut identifiers);
        // SAFETY: the handle is this instance's, and the chain outlives the call.
        unsafe { self.raw.get_physical_device_properties2(gpu.handle, &mut all) };
        Hash(identifiers.shader_module_identifier_algorithm_uuid)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: a device owns its instance, and is destroyed first.
        unsafe { self.raw.destroy_instance(None) };
    }
}

fn offered_extensions(entry: &ash::Entry, profile: &Profile) -> Vec<&'static str> {
    let mut wanted = Vec::from_iter(device::instance_extensions(profile));
    // Asking loads every driver, so it is done only when the answer matters.
    if !wanted.is_empty() {
        // SAFETY: the call has no preconditions.
        let listed = unsafe { entry.enumerate_instance_extension_properties(None) };
        let listed = listed.unwrap_or_default();
        let names = || listed.iter().filter_map(|it| it.extension_name_as_c_str().ok());
        wanted.retain(|name| names().any(|offered| offered.to_bytes() == name.as_bytes()));
    }
    wanted
}

fn no_driver(call: &str, result: vk::Result) -> Refusal {
    Refusal::NoDriver(format!("no Vulkan driver works here: {call} returned {result:?}"))
}

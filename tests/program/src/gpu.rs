//! The instance and the device, and checked calls that create pipelines.

use std::{
    ffi::{CStr, CString},
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use ash::{ext, khr, vk, vk::Handle};

use crate::{
    allocator, binaries,
    shaders::{Module, Number},
};

/// How to make the device.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Setup {
    /// Enable robustBufferAccess.
    #[arg(long, global = true)]
    pub robust: bool,
    /// Ask for Vulkan 1.0 with no extension or feature, in place of 1.3 with all that the cases use.
    #[arg(long, global = true)]
    pub bare: bool,
    /// Give the device allocation callbacks that only the main thread may call.
    #[arg(long, global = true)]
    pub allocator: bool,
    /// Enable VK_KHR_pipeline_binary.
    #[arg(skip)]
    pub binaries: bool,
    /// Enable VK_KHR_pipeline_executable_properties.
    #[arg(skip)]
    pub statistics: bool,
    /// Enable VK_EXT_custom_border_color.
    #[arg(skip)]
    pub border_colours: bool,
    /// Enable VK_KHR_swapchain and VK_EXT_headless_surface.
    #[arg(skip)]
    pub presents: bool,
    /// The engine's name.
    #[arg(long, global = true)]
    pub engine: Option<CString>,
    /// The engine's version.
    #[arg(long, global = true, default_value_t)]
    pub engine_version: u32,
    /// The application's version.
    #[arg(long, global = true, default_value_t)]
    pub app_version: u32,
    /// A layer to enable by name, the one nearest to the program first.
    #[arg(long = "layer", global = true)]
    pub layers: Vec<CString>,
}

const WANTED: [&CStr; 9] = [
    khr::maintenance5::NAME,
    khr::pipeline_library::NAME,
    ext::graphics_pipeline_library::NAME,
    ext::shader_module_identifier::NAME,
    ext::mesh_shader::NAME,
    ext::shader_object::NAME,
    khr::deferred_host_operations::NAME,
    khr::acceleration_structure::NAME,
    khr::ray_tracing_pipeline::NAME,
];

/// A device on the first GPU.
pub struct Gpu {
    pub(crate) entry: ash::Entry,
    /// The instance.
    pub instance: ash::Instance,
    /// The GPU.
    pub physical: vk::PhysicalDevice,
    /// The device.
    pub device: ash::Device,
    /// A layout with one storage buffer.
    pub layout: vk::PipelineLayout,
    allocator: bool,
    extensions: Vec<&'static CStr>,
    sets: Mutex<Vec<vk::DescriptorSetLayout>>,
    created: AtomicU64,
    refused: AtomicU64,
}

impl Gpu {
    /// Makes an instance and a device.
    pub fn new(setup: &Setup) -> Self {
        let entry = unsafe { ash::Entry::load() }.expect("the Vulkan loader");
        let instance = create_instance(&entry, setup);
        let physical = unsafe { instance.enumerate_physical_devices() }.expect("a GPU")[0];
        let offered = unsafe { instance.enumerate_device_extension_properties(physical) };
        let offered = offered.expect("the GPU's extensions");
        let has = |name: &&CStr| offered.iter().any(|o| o.extension_name_as_c_str() == Ok(name));
        let wanted = WANTED.into_iter().chain(setup.binaries.then_some(binaries::NAME));
        let wanted =
            wanted.chain(setup.statistics.then_some(khr::pipeline_executable_properties::NAME));
        let wanted = wanted.chain(setup.border_colours.then_some(ext::custom_border_color::NAME));
        let wanted = wanted.chain(setup.presents.then_some(khr::swapchain::NAME));
        let extensions: Vec<_> = wanted.filter(|name| !setup.bare && has(name)).collect();
        let device = create_device(&instance, physical, setup, &extensions);
        let mut gpu = Self {
            entry,
            allocator: setup.allocator,
            instance,
            physical,
            device,
            layout: vk::PipelineLayout::null(),
            extensions,
            sets: Mutex::default(),
            created: AtomicU64::new(0),
            refused: AtomicU64::new(0),
        };
        gpu.layout = gpu.layout_with(None);
        gpu
    }

    /// Whether the extension is enabled.
    pub fn has(&self, extension: &CStr) -> bool {
        self.extensions.contains(&extension)
    }

    /// How many pipelines and shader objects it has got.
    pub fn created(&self) -> u64 {
        self.created.load(Relaxed)
    }

    /// How many pipelines it asked for and did not get, as they needed a compile.
    pub fn refused(&self) -> u64 {
        self.refused.load(Relaxed)
    }

    /// A layout with one storage buffer, and `second` as binding 1.
    pub fn layout_with(
        &self,
        second: Option<vk::DescriptorSetLayoutBinding>,
    ) -> vk::PipelineLayout {
        let sets = [self.set_layout_with(second)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        unsafe { self.device.create_pipeline_layout(&info, None) }.expect("a layout")
    }

    /// The set of such a layout. It is destroyed with the device.
    pub(crate) fn set_layout_with(
        &self,
        second: Option<vk::DescriptorSetLayoutBinding>,
    ) -> vk::DescriptorSetLayout {
        let first = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
        let bindings: Vec<_> = (0..)
            .zip([first].into_iter().chain(second))
            .map(|(at, it)| {
                it.binding(at).descriptor_count(1).stage_flags(vk::ShaderStageFlags::ALL)
            })
            .collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let set = unsafe { self.device.create_descriptor_set_layout(&info, None) }.expect("a set");
        self.sets.lock().expect("no panic").push(set);
        set
    }

    /// The one set of the usual layout.
    pub(crate) fn set_layout(&self) -> vk::DescriptorSetLayout {
        self.sets.lock().expect("no panic")[0]
    }

    /// The create-info of a compute pipeline with the usual layout.
    pub fn compute_info<'a>(
        &self,
        module: &Module,
        number: &'a Number,
    ) -> vk::ComputePipelineCreateInfo<'a> {
        vk::ComputePipelineCreateInfo::default().stage(module.stage(number)).layout(self.layout)
    }

    /// Makes one call that creates pipelines, and checks its handles against its result.
    pub fn checked(
        &self,
        count: usize,
        call: impl FnOnce(*mut vk::Pipeline) -> vk::Result,
    ) -> Vec<vk::Pipeline> {
        let untouched = vk::Pipeline::from_raw(0xdead_0000);
        let mut pipelines = vec![untouched; count];
        let result = call(pipelines.as_mut_ptr());
        assert!(!pipelines.contains(&untouched), "a handle was not written");
        let null = pipelines.iter().filter(|pipeline| pipeline.is_null()).count();
        let expected = match null {
            0 => vk::Result::SUCCESS,
            _ => vk::Result::PIPELINE_COMPILE_REQUIRED,
        };
        assert_eq!(result, expected, "{null} of {count} handles are null");
        self.count((count - null) as u64);
        self.refused.fetch_add(null as u64, Relaxed);
        pipelines
    }

    pub(crate) fn count(&self, created: u64) {
        self.created.fetch_add(created, Relaxed);
    }

    /// Asks for compute pipelines, of which some may need a compile and be null.
    pub fn try_compute(
        &self,
        cache: vk::PipelineCache,
        infos: &[vk::ComputePipelineCreateInfo],
    ) -> Vec<vk::Pipeline> {
        let create = self.device.fp_v1_0().create_compute_pipelines;
        let (device, count) = (self.device.handle(), infos.len() as u32);
        self.checked(infos.len(), |out| unsafe {
            create(device, cache, count, infos.as_ptr(), std::ptr::null(), out)
        })
    }

    /// Creates compute pipelines.
    pub fn compute(&self, infos: &[vk::ComputePipelineCreateInfo]) -> Vec<vk::Pipeline> {
        all_made(self.try_compute(vk::PipelineCache::null(), infos))
    }

    /// Creates graphics pipelines.
    pub fn graphics(&self, infos: &[vk::GraphicsPipelineCreateInfo]) -> Vec<vk::Pipeline> {
        let create = self.device.fp_v1_0().create_graphics_pipelines;
        let (device, count) = (self.device.handle(), infos.len() as u32);
        all_made(self.checked(infos.len(), |out| unsafe {
            create(device, vk::PipelineCache::null(), count, infos.as_ptr(), std::ptr::null(), out)
        }))
    }

    /// Gives a pipeline a debug name.
    pub fn name(&self, pipeline: vk::Pipeline, name: &CStr) {
        let info =
            vk::DebugUtilsObjectNameInfoEXT::default().object_handle(pipeline).object_name(name);
        let names = ext::debug_utils::Device::new(&self.instance, &self.device);
        unsafe { names.set_debug_utils_object_name(&info) }.expect("a name");
    }

    /// Destroys pipelines.
    pub fn destroy(&self, pipelines: Vec<vk::Pipeline>) {
        for pipeline in pipelines {
            unsafe { self.device.destroy_pipeline(pipeline, None) };
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        unsafe {
            self.device.destroy_pipeline_layout(self.layout, None);
            for set in self.sets.get_mut().expect("no panic").drain(..) {
                self.device.destroy_descriptor_set_layout(set, None);
            }
            self.device.destroy_device(self.allocator.then(allocator::callbacks).as_ref());
            self.instance.destroy_instance(None);
        }
    }
}

pub(crate) fn all_made(pipelines: Vec<vk::Pipeline>) -> Vec<vk::Pipeline> {
    assert!(!pipelines.contains(&vk::Pipeline::null()), "a pipeline that may compile was refused");
    pipelines
}

fn create_instance(entry: &ash::Entry, setup: &Setup) -> ash::Instance {
    let mut application = vk::ApplicationInfo::default()
        .application_name(c"test program")
        .application_version(setup.app_version)
        .engine_version(setup.engine_version)
        .api_version(if setup.bare { vk::API_VERSION_1_0 } else { vk::API_VERSION_1_3 });
    if let Some(engine) = &setup.engine {
        application = application.engine_name(engine);
    }
    let layers: Vec<_> = setup.layers.iter().map(|name| name.as_ptr()).collect();
    let surfaces =
        [khr::surface::NAME, ext::headless_surface::NAME].into_iter().filter(|_| setup.presents);
    let extensions = Vec::from_iter(surfaces.chain([ext::debug_utils::NAME]).map(CStr::as_ptr));
    let info = vk::InstanceCreateInfo::default()
        .application_info(&application)
        .enabled_layer_names(&layers)
        .enabled_extension_names(&extensions);
    unsafe { entry.create_instance(&info, None) }.expect("an instance")
}

fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    setup: &Setup,
    extensions: &[&CStr],
) -> ash::Device {
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
    let core = vk::PhysicalDeviceFeatures::default().robust_buffer_access(setup.robust);
    let mut info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&names)
        .enabled_features(&core);
    macro_rules! enable {
        ($($when:expr => $features:ident { $($feature:ident),* })*) => {$(
            let mut features = vk::$features::default()$(.$feature(true))*;
            if $when {
                info = info.push_next(&mut features);
            }
        )*};
    }
    let has = |name| extensions.contains(&name);
    enable! {
        !setup.bare => PhysicalDeviceVulkan13Features { dynamic_rendering, maintenance4, pipeline_creation_cache_control }
        has(khr::maintenance5::NAME) => PhysicalDeviceMaintenance5FeaturesKHR { maintenance5 }
        has(ext::graphics_pipeline_library::NAME) => PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT { graphics_pipeline_library }
        has(ext::shader_module_identifier::NAME) => PhysicalDeviceShaderModuleIdentifierFeaturesEXT { shader_module_identifier }
        setup.statistics => PhysicalDevicePipelineExecutablePropertiesFeaturesKHR { pipeline_executable_info }
        setup.border_colours => PhysicalDeviceCustomBorderColorFeaturesEXT { custom_border_colors }
        has(ext::mesh_shader::NAME) => PhysicalDeviceMeshShaderFeaturesEXT { mesh_shader }
        has(ext::shader_object::NAME) => PhysicalDeviceShaderObjectFeaturesEXT { shader_object }
        has(khr::acceleration_structure::NAME) => PhysicalDeviceAccelerationStructureFeaturesKHR { acceleration_structure }
        has(khr::acceleration_structure::NAME) => PhysicalDeviceVulkan12Features { buffer_device_address }
        has(khr::ray_tracing_pipeline::NAME) => PhysicalDeviceRayTracingPipelineFeaturesKHR { ray_tracing_pipeline }
    }
    let mut own_binaries: binaries::Features = binaries::tagged(vk::TRUE);
    if has(binaries::NAME) {
        own_binaries.1 = info.p_next;
        info.p_next = (&raw const own_binaries).cast();
    }
    let callbacks = setup.allocator.then(allocator::callbacks);
    unsafe { instance.create_device(physical, &info, callbacks.as_ref()) }.expect("a device")
}

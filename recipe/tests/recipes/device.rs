//! A real device that creates graphics pipelines from trees, under the validation layer.

#![allow(unsafe_code)]

use std::{
    collections::HashMap,
    ffi::CStr,
    io::{Cursor, Write},
    process::{Command, Stdio},
};

use ash::vk::{self, Handle};
use bumpalo::Bump;
use vkwarm_recipe::{Kind, Reference, tree::Node, vk::shader_stage};

use crate::samples::{self, Store};

const SHADERS: [(u32, &str, &str); 4] = [
    (
        shader_stage::VERTEX,
        "vert",
        "layout(location=0) in vec4 p; void main() { gl_Position = p; gl_PointSize = 1; }",
    ),
    (
        shader_stage::TESSELLATION_CONTROL,
        "tesc",
        "layout(vertices=3) out; void main() { gl_TessLevelInner[0] = gl_PatchVerticesIn; }",
    ),
    (
        shader_stage::TESSELLATION_EVALUATION,
        "tese",
        "layout(triangles) in; void main() { gl_Position = gl_TessCoord.xyzx; }",
    ),
    (
        shader_stage::FRAGMENT,
        "frag",
        "layout(location=0) out vec4 c; void main() { c = gl_FragCoord; }",
    ),
];

const EXTENSIONS: [&CStr; 13] = [
    ash::ext::color_write_enable::NAME,
    ash::ext::conservative_rasterization::NAME,
    ash::ext::depth_clip_control::NAME,
    ash::ext::depth_clip_enable::NAME,
    ash::ext::discard_rectangles::NAME,
    ash::ext::extended_dynamic_state2::NAME,
    ash::ext::extended_dynamic_state3::NAME,
    ash::ext::graphics_pipeline_library::NAME,
    ash::ext::line_rasterization::NAME,
    ash::ext::provoking_vertex::NAME,
    ash::ext::vertex_input_dynamic_state::NAME,
    ash::khr::fragment_shading_rate::NAME,
    ash::khr::pipeline_library::NAME,
];

/// A device whose objects are never destroyed, because it lives in a process of its own.
pub struct Device {
    _entry: ash::Entry,
    device: ash::Device,
    pub handles: HashMap<Reference, u64>,
    pub dynamic2: vk::PhysicalDeviceExtendedDynamicState2FeaturesEXT<'static>,
    pub dynamic3: vk::PhysicalDeviceExtendedDynamicState3FeaturesEXT<'static>,
    pub has_libraries: bool,
    pub has_smooth_lines: bool,
}

impl Device {
    /// Enables every feature that the samples can use, and makes their shaders and layout.
    pub fn new(store: &mut Store) -> Self {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layers);
        let mut dynamic2 = vk::PhysicalDeviceExtendedDynamicState2FeaturesEXT::default();
        let mut dynamic3 = vk::PhysicalDeviceExtendedDynamicState3FeaturesEXT::default();
        let mut libraries = vk::PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT::default();
        let mut others = (
            vk::PhysicalDeviceVulkan13Features::default(),
            vk::PhysicalDeviceColorWriteEnableFeaturesEXT::default(),
            vk::PhysicalDeviceDepthClipControlFeaturesEXT::default(),
            vk::PhysicalDeviceDepthClipEnableFeaturesEXT::default(),
            vk::PhysicalDeviceLineRasterizationFeaturesKHR::default(),
            vk::PhysicalDeviceProvokingVertexFeaturesEXT::default(),
            vk::PhysicalDeviceVertexInputDynamicStateFeaturesEXT::default(),
            vk::PhysicalDeviceFragmentShadingRateFeaturesKHR::default(),
        );
        let mut features = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut dynamic2)
            .push_next(&mut dynamic3)
            .push_next(&mut libraries)
            .push_next(&mut others.0)
            .push_next(&mut others.1)
            .push_next(&mut others.2)
            .push_next(&mut others.3)
            .push_next(&mut others.4)
            .push_next(&mut others.5)
            .push_next(&mut others.6)
            .push_next(&mut others.7);
        // SAFETY: plain Vulkan set-up, with structs that outlive each call.
        let (entry, device, has_libraries) = unsafe {
            let entry = ash::Entry::load().unwrap();
            let instance = entry.create_instance(&info, None).unwrap();
            let gpu = instance.enumerate_physical_devices().unwrap()[0];
            instance.get_physical_device_features2(gpu, &mut features);
            let offered = instance.enumerate_device_extension_properties(gpu).unwrap();
            let is_offered =
                |name: &&CStr| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
            let names: Vec<_> =
                EXTENSIONS.into_iter().filter(is_offered).map(CStr::as_ptr).collect();
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&names);
            let device = instance.create_device(gpu, &info.push_next(&mut features), None).unwrap();
            (entry, device, is_offered(&ash::ext::graphics_pipeline_library::NAME))
        };
        let handles = shaders_and_layout(&device, store);
        Self {
            _entry: entry,
            device,
            handles,
            dynamic2,
            dynamic3,
            has_libraries,
            has_smooth_lines: others.4.smooth_lines != 0,
        }
    }

    pub fn empty_cache(&self) -> vk::PipelineCache {
        // SAFETY: the device is alive.
        unsafe { self.device.create_pipeline_cache(&Default::default(), None).unwrap() }
    }

    /// Makes a sampler, layout or render pass from the tree as it is, without capture's rules.
    pub fn create_object(&self, tree: &Node) -> u64 {
        let (arena, device) = (Bump::new(), &self.device);
        let raw = tree.materialise(&arena, |it| self.handles.get(&it).copied()).unwrap();
        // SAFETY: the tests give valid create-infos, and the handles are this device's.
        let made = unsafe {
            match tree.schema.kind().unwrap() {
                Kind::Sampler => device.create_sampler(&*raw.as_ptr(), None).map(Handle::as_raw),
                Kind::SetLayout => {
                    device.create_descriptor_set_layout(&*raw.as_ptr(), None).map(Handle::as_raw)
                }
                Kind::PipelineLayout => {
                    device.create_pipeline_layout(&*raw.as_ptr(), None).map(Handle::as_raw)
                }
                Kind::RenderPass2 => {
                    device.create_render_pass2(&*raw.as_ptr(), None).map(Handle::as_raw)
                }
                other => panic!("no test makes a {other:?}"),
            }
        };
        made.unwrap()
    }

    /// Gives the tree to the driver as it is, without capture's rules.
    pub fn create(&self, tree: &Node, cache: vk::PipelineCache) -> Result<u64, vk::Result> {
        let arena = Bump::new();
        let raw = tree.materialise(&arena, |it| self.handles.get(&it).copied()).unwrap();
        // SAFETY: the tests give valid graphics pipelines, and the handles are this device's.
        let made = unsafe { self.device.create_graphics_pipelines(cache, &[*raw.as_ptr()], None) };
        made.map(|pipelines| pipelines[0].as_raw()).map_err(|(_, result)| result)
    }
}

fn shaders_and_layout(device: &ash::Device, store: &mut Store) -> HashMap<Reference, u64> {
    // SAFETY: the device is alive.
    let layout = unsafe { device.create_pipeline_layout(&Default::default(), None).unwrap() };
    let modules = SHADERS.map(|(bit, stage, source)| {
        let code = compile(stage, source);
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        // SAFETY: the code is glslang's.
        let module = unsafe { device.create_shader_module(&info, None).unwrap() };
        (samples::stage(bit).get("module").reference().unwrap(), module.as_raw())
    });
    modules.into_iter().chain([(store.layout(), layout.as_raw())]).collect()
}

fn compile(stage: &str, source: &str) -> Vec<u32> {
    let output = tempfile::NamedTempFile::new().unwrap();
    let mut glslang = Command::new("glslangValidator")
        .args(["-V", "--quiet", "--stdin", "-S", stage, "-o"])
        .arg(output.path())
        .stdin(Stdio::piped())
        .spawn()
        .expect("this test needs glslangValidator");
    writeln!(glslang.stdin.take().unwrap(), "#version 450\n{source}").unwrap();
    assert!(glslang.wait().unwrap().success());
    ash::util::read_spv(&mut Cursor::new(std::fs::read(output.path()).unwrap())).unwrap()
}

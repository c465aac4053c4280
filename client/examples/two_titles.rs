//! An emulator that plays two titles on one device, each with its own cache and loading screen.
//!
//! ```sh
//! cargo build --workspace --all-targets
//! PATH=target/debug:$PATH target/debug/examples/two_titles tests/program/shaders/light.comp.spv
//! ```
//!
//! The shader stands in for those that an emulator translates from a game's files: each value of
//! its specialisation constant gives another pipeline.
#![allow(unsafe_code)]

use std::{env, error::Error, fs::File, ops::Range, time::Duration};

use ash::vk;
use vkwarm_client::{Layer, Pace, Session, State, Title};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let layer = Layer::find(None)?;
    // SAFETY: this is still the only thread.
    unsafe { layer.enable() }?;

    let shader = env::args_os().nth(1).ok_or("usage: two_titles SHADER.spv")?;
    let gpu = Gpu::new(&ash::util::read_spv(&mut File::open(shader)?)?)?;
    let (device, get) = (gpu.device.handle(), gpu.instance.fp_v1_0().get_device_proc_addr);

    // The tag is the version of the shader translator.
    let title = |name| Title { tag: Some("translator-7".into()), ..Title::named(name) };
    // SAFETY: `gpu` was declared first, so it is dropped after the session.
    let mut session = unsafe { Session::open(&layer, device, get, &title("kart")) }?;
    play("kart", 0..12, &gpu, &session)?;
    session.switch(&title("quest"))?;
    play("quest", 100..108, &gpu, &session)
}

fn play(name: &str, pipelines: Range<u32>, gpu: &Gpu, session: &Session) -> Result<()> {
    for number in pipelines.clone() {
        // SAFETY: the create-info is valid for the device.
        gpu.describe(number, |info| unsafe { session.hand_over(&[info]) })?;
    }
    session.compile(Pace::Loading, None)?;
    loop {
        let progress = session.wait(Some(Duration::from_millis(100)))?;
        println!("{name}: loading {}/{}", progress.done, progress.total);
        if progress.state != State::Compiling {
            break;
        }
    }

    for number in pipelines {
        // SAFETY: the create-info is valid, and nothing uses the pipeline.
        gpu.describe(number, |info| unsafe {
            let made = gpu.device.create_compute_pipelines(Default::default(), &[info], None);
            made.map(|made| gpu.device.destroy_pipeline(made[0], None)).map_err(|(_, error)| error)
        })?;
    }
    let counts = session.counts()?;
    println!("{name}: {} hits, {} misses", counts.hits, counts.misses);
    Ok(())
}

/// Ordinary Vulkan, but for the layer's name.
struct Gpu {
    _entry: ash::Entry,
    instance: ash::Instance,
    device: ash::Device,
    module: vk::ShaderModule,
    set: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
}

impl Gpu {
    fn new(code: &[u32]) -> Result<Self> {
        let layers = [Layer::NAME.as_ptr()];
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let bindings = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::COMPUTE)];
        // SAFETY: every create-info is valid, and borrows what it points at.
        unsafe {
            let entry = ash::Entry::load()?;
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info.enabled_layer_names(&layers), None)?;
            let physical = *instance.enumerate_physical_devices()?.first().ok_or("no GPU")?;
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let device = instance.create_device(physical, &info, None)?;
            let info = vk::ShaderModuleCreateInfo::default().code(code);
            let module = device.create_shader_module(&info, None)?;
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let sets = [device.create_descriptor_set_layout(&info, None)?];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            let layout = device.create_pipeline_layout(&info, None)?;
            Ok(Self { _entry: entry, instance, device, module, set: sets[0], layout })
        }
    }

    /// Calls `with` on the create-info of the pipeline `number`.
    fn describe<T>(&self, number: u32, with: impl FnOnce(vk::ComputePipelineCreateInfo) -> T) -> T {
        let (entries, data) =
            ([vk::SpecializationMapEntry::default().size(4)], number.to_ne_bytes());
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(self.module)
            .name(c"main")
            .specialization_info(&constants);
        with(vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout))
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: nothing uses them any more.
        unsafe {
            self.device.destroy_pipeline_layout(self.layout, None);
            self.device.destroy_descriptor_set_layout(self.set, None);
            self.device.destroy_shader_module(self.module, None);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

//! A game in small: pipelines that are kept and bound, as the lines of its input say.

use std::{
    ffi::{CString, c_void},
    io,
    time::Instant,
};

use ash::{ext, vk, vk::Handle};
use serde_json::{Value, json};

use crate::{
    Gpu, cases, execute,
    scenarios::Work,
    shaders::{self, Module, Number},
    state::State,
};

struct Player<'a> {
    gpu: &'a Gpu,
    work: &'a Work,
    pool: vk::CommandPool,
    kept: Vec<(vk::PipelineBindPoint, vk::Pipeline)>,
}

/// Answers each line with a line of JSON. Pipelines that are left at the end are not destroyed.
///
/// | Line | Does | Answers |
/// |---|---|---|
/// | `compute FIRST COUNT`, `graphics FIRST COUNT` | creates pipelines, and destroys what they were made of | the nanoseconds of each |
/// | `allocating FIRST COUNT` | creates and destroys compute pipelines with allocation callbacks | |
/// | `name TEXT` | names them all | |
/// | `bind ROUNDS` | binds them all, that often | the nanoseconds of a bind |
/// | `execute` | runs the compute pipelines, on a GPU that can | what each wrote |
/// | `destroy` | destroys them all | |
/// | `expose` | destroys each while it is bound | what a validation layer says was bound |
pub fn play(gpu: &Gpu, work: &Work) {
    let pool = unsafe { gpu.device.create_command_pool(&Default::default(), None) };
    let mut player = Player { gpu, work, pool: pool.expect("a pool"), kept: Vec::new() };
    for line in io::stdin().lines() {
        println!("{}", json!({ "answer": player.obey(&line.expect("a line")) }));
    }
    unsafe { gpu.device.destroy_command_pool(player.pool, None) };
}

impl Player<'_> {
    fn obey(&mut self, line: &str) -> Value {
        let (gpu, words) = (self.gpu, line.split(' ').collect::<Vec<_>>());
        let number = |at: usize| words[at].parse::<u32>().expect("a number");
        let numbers = || number(1)..number(1) + number(2);
        match words[0] {
            "compute" => return numbers().map(|it| self.compute(it)).collect(),
            "graphics" => return numbers().map(|it| self.graphics(it)).collect(),
            "bind" => return self.time_binds(number(1)).into(),
            "execute" => {
                let run = |it: &(_, _)| execute::output_of(gpu, self.begin(), it.1);
                let computes = self.kept.iter().filter(|it| it.0 == vk::PipelineBindPoint::COMPUTE);
                return computes.map(run).collect();
            }
            "expose" => return self.expose(),
            "allocating" => numbers().for_each(|it| self.allocating(it)),
            "name" => self.name(words[1]),
            "destroy" => gpu.destroy(self.kept.drain(..).map(|it| it.1).collect()),
            other => panic!("{other:?} is no order"),
        }
        Value::Null
    }

    fn keep(
        &mut self,
        point: vk::PipelineBindPoint,
        create: impl FnOnce(vk::PipelineLayout) -> Vec<vk::Pipeline>,
    ) -> u64 {
        let (layout, start) = (self.gpu.layout_with(None), Instant::now());
        self.kept.push((point, create(layout)[0]));
        let nanos = start.elapsed().as_nanos() as u64;
        unsafe { self.gpu.device.destroy_pipeline_layout(layout, None) };
        nanos
    }

    fn compute(&mut self, number: u32) -> u64 {
        let gpu = self.gpu;
        let (module, number) = (Module::new(gpu, self.work.shader()), Number::new(number));
        let info = gpu.compute_info(&module, &number);
        self.keep(vk::PipelineBindPoint::COMPUTE, |layout| gpu.compute(&[info.layout(layout)]))
    }

    fn graphics(&mut self, number: u32) -> u64 {
        let (gpu, state, number) = (self.gpu, State::new(), Number::new(number));
        let modules = [shaders::VERTEX, shaders::FRAGMENT].map(|it| Module::new(gpu, it));
        let stages = modules.each_ref().map(|module| module.stage(&number));
        let info = state.info().stages(&stages).render_pass(cases::colour_pass(gpu));
        let nanos = self
            .keep(vk::PipelineBindPoint::GRAPHICS, |layout| gpu.graphics(&[info.layout(layout)]));
        unsafe { gpu.device.destroy_render_pass(info.render_pass, None) };
        nanos
    }

    fn allocating(&self, number: u32) {
        let (gpu, callbacks) = (self.gpu, crate::allocator::callbacks());
        let (module, number) = (Module::new(gpu, self.work.shader()), Number::new(number));
        let (info, cache) = (gpu.compute_info(&module, &number), vk::PipelineCache::null());
        unsafe {
            let made = gpu.device.create_compute_pipelines(cache, &[info], Some(&callbacks));
            gpu.device.destroy_pipeline(made.expect("a pipeline")[0], Some(&callbacks));
        }
        gpu.count(1);
    }

    fn name(&self, name: &str) {
        let name = CString::new(name).expect("a name");
        self.kept.iter().for_each(|&(_, pipeline)| self.gpu.name(pipeline, &name));
    }

    fn begin(&self) -> vk::CommandBuffer {
        let device = &self.gpu.device;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool);
        unsafe {
            let buffers = device.allocate_command_buffers(&info.command_buffer_count(1));
            let buffer = buffers.expect("a command buffer")[0];
            device.begin_command_buffer(buffer, &Default::default()).expect("a beginning");
            buffer
        }
    }

    fn time_binds(&self, rounds: u32) -> f64 {
        let (device, buffer) = (&self.gpu.device, self.begin());
        let (bind, start) = (device.fp_v1_0().cmd_bind_pipeline, Instant::now());
        for _ in 0..rounds {
            for &(point, pipeline) in &self.kept {
                unsafe { bind(buffer, point, pipeline) };
            }
        }
        let nanos = start.elapsed().as_nanos() as f64;
        unsafe { device.free_command_buffers(self.pool, &[buffer]) };
        nanos / f64::from(rounds) / self.kept.len() as f64
    }

    /// A validation layer names the destroyed pipeline that a command buffer holds, and then keeps
    /// the buffer from the driver. Nothing else in Vulkan shows which pipeline a bind reached.
    fn expose(&mut self) -> Value {
        let (gpu, mut named) = (self.gpu, Vec::<(u64, String)>::new());
        let utils = ext::debug_utils::Instance::new(&gpu.entry, &gpu.instance);
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(note_pipelines))
            .user_data((&raw mut named).cast());
        let expose = |(point, pipeline): (_, vk::Pipeline)| unsafe {
            let buffer = self.begin();
            gpu.device.cmd_bind_pipeline(buffer, point, pipeline);
            gpu.destroy(vec![pipeline]);
            let messenger = utils.create_debug_utils_messenger(&info, None).expect("a messenger");
            assert!(gpu.device.end_command_buffer(buffer).is_err(), "no layer objected");
            utils.destroy_debug_utils_messenger(messenger, None);
            let named = &mut *info.p_user_data.cast::<Vec<(u64, String)>>();
            let (bound, name) = named.pop().expect("a validation layer names the pipeline");
            json!({ "is_own": bound == pipeline.as_raw(), "name": name })
        };
        let exposed = self.kept.iter().copied().map(expose).collect();
        self.kept.clear();
        exposed
    }
}

unsafe extern "system" fn note_pipelines(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    message: *const vk::DebugUtilsMessengerCallbackDataEXT,
    named: *mut c_void,
) -> vk::Bool32 {
    unsafe {
        let (message, named) = (&*message, &mut *named.cast::<Vec<(u64, String)>>());
        for object in (0..message.object_count as usize).map(|at| &*message.p_objects.add(at)) {
            if object.object_type == vk::ObjectType::PIPELINE {
                let name = object.object_name_as_c_str().unwrap_or_default();
                named.push((object.object_handle, name.to_string_lossy().into()));
            }
        }
    }
    vk::TRUE
}

//! Ray-tracing pipelines: whole, linked and deferred.

use std::ptr;

use ash::{
    khr,
    vk::{self, Handle, RayTracingShaderGroupTypeKHR as GroupType},
};

use crate::{
    Gpu,
    gpu::all_made,
    shaders::{self, Module, Number, Shader},
};

const ALL: [Shader; 3] = [shaders::RAY_GENERATION, shaders::RAY_MISS, shaders::RAY_HIT];

struct Tracer<'a> {
    gpu: &'a Gpu,
    calls: khr::ray_tracing_pipeline::Device,
    layout: vk::PipelineLayout,
    number: Number,
    operation: vk::DeferredOperationKHR,
}

impl<'a> Tracer<'a> {
    fn new(gpu: &'a Gpu, number: u32) -> Self {
        let scene = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::ACCELERATION_STRUCTURE_KHR);
        Self {
            gpu,
            calls: khr::ray_tracing_pipeline::Device::new(&gpu.instance, &gpu.device),
            layout: gpu.layout_with(Some(scene)),
            number: Number::new(number),
            operation: vk::DeferredOperationKHR::null(),
        }
    }

    /// Creates a pipeline with a group for each shader.
    fn create(
        &self,
        shaders: &[Shader],
        info: vk::RayTracingPipelineCreateInfoKHR,
    ) -> vk::Pipeline {
        let modules: Vec<_> = shaders.iter().map(|shader| Module::new(self.gpu, *shader)).collect();
        let stages: Vec<_> = modules.iter().map(|module| module.stage(&self.number)).collect();
        let groups: Vec<_> = (0..).zip(shaders).map(|(at, shader)| group(at, *shader)).collect();
        let info = info.stages(&stages).groups(&groups).layout(self.layout);
        let info = info.max_pipeline_ray_recursion_depth(1);
        let create = self.calls.fp().create_ray_tracing_pipelines_khr;
        let (device, cache) = (self.gpu.device.handle(), vk::PipelineCache::null());
        all_made(self.gpu.checked(1, |out| {
            self.complete(unsafe {
                create(device, self.operation, cache, 1, &info, ptr::null(), out)
            })
        }))[0]
    }

    /// The final result of a call that may have been deferred.
    fn complete(&self, result: vk::Result) -> vk::Result {
        if self.operation.is_null() {
            return result;
        }
        let calls =
            khr::deferred_host_operations::Device::new(&self.gpu.instance, &self.gpu.device);
        let outcome = || unsafe { calls.get_deferred_operation_result(self.operation) };
        match result {
            vk::Result::OPERATION_DEFERRED_KHR => {
                while outcome() == Err(vk::Result::NOT_READY) {
                    let _ = unsafe { calls.deferred_operation_join(self.operation) };
                }
                outcome().err().unwrap_or(vk::Result::SUCCESS)
            }
            vk::Result::OPERATION_NOT_DEFERRED_KHR => vk::Result::SUCCESS,
            other => other,
        }
    }

    /// Checks that the three groups have distinct handles, and destroys the pipeline.
    fn finish(&self, pipeline: vk::Pipeline) {
        let handles =
            unsafe { self.calls.get_ray_tracing_shader_group_handles(pipeline, 0, 3, 96) };
        let handles = handles.expect("group handles");
        let distinct: std::collections::BTreeSet<_> = handles.chunks(32).collect();
        assert_eq!(distinct.len(), 3, "two groups have one handle");
        self.gpu.destroy(vec![pipeline]);
    }
}

impl Drop for Tracer<'_> {
    fn drop(&mut self) {
        unsafe { self.gpu.device.destroy_pipeline_layout(self.layout, None) };
    }
}

fn group(at: u32, shader: Shader) -> vk::RayTracingShaderGroupCreateInfoKHR<'static> {
    let empty = vk::RayTracingShaderGroupCreateInfoKHR::default()
        .general_shader(vk::SHADER_UNUSED_KHR)
        .closest_hit_shader(vk::SHADER_UNUSED_KHR)
        .any_hit_shader(vk::SHADER_UNUSED_KHR)
        .intersection_shader(vk::SHADER_UNUSED_KHR);
    match shader.stage {
        vk::ShaderStageFlags::CLOSEST_HIT_KHR => {
            empty.ty(GroupType::TRIANGLES_HIT_GROUP).closest_hit_shader(at)
        }
        vk::ShaderStageFlags::ANY_HIT_KHR => {
            empty.ty(GroupType::TRIANGLES_HIT_GROUP).any_hit_shader(at)
        }
        _ => empty.ty(GroupType::GENERAL).general_shader(at),
    }
}

pub fn whole(gpu: &Gpu) {
    let tracer = Tracer::new(gpu, 500);
    tracer.finish(tracer.create(&ALL, Default::default()));
}

pub fn libraries(gpu: &Gpu) {
    let tracer = Tracer::new(gpu, 510);
    let interface = vk::RayTracingPipelineInterfaceCreateInfoKHR::default()
        .max_pipeline_ray_payload_size(16)
        .max_pipeline_ray_hit_attribute_size(8);
    let info = vk::RayTracingPipelineCreateInfoKHR::default().library_interface(&interface);
    let libraries = [tracer.create(&ALL[1..], info.flags(vk::PipelineCreateFlags::LIBRARY_KHR))];
    let parts = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    tracer.finish(tracer.create(&ALL[..1], info.library_info(&parts)));
    gpu.destroy(libraries.into());
}

/// What `describe` says of a whole pipeline with an any-hit shader, and of two links that differ
/// only in their libraries, with which words of each group's handle are set.
pub fn described(
    gpu: &Gpu,
    describe: impl Fn(vk::Pipeline) -> Vec<String>,
) -> [(&'static str, Vec<String>); 3] {
    let tracer = Tracer::new(gpu, 530);
    let finish = |pipeline| {
        let handles =
            unsafe { tracer.calls.get_ray_tracing_shader_group_handles(pipeline, 0, 3, 96) };
        let is_set = |word: &[u8]| u8::from(word.iter().any(|&byte| byte != 0));
        let set: Vec<_> = handles.expect("group handles").chunks(8).map(is_set).collect();
        let description = [describe(pipeline), vec![format!("handles {set:?}")]].concat();
        gpu.destroy(vec![pipeline]);
        description
    };
    let interface = vk::RayTracingPipelineInterfaceCreateInfoKHR::default()
        .max_pipeline_ray_payload_size(16)
        .max_pipeline_ray_hit_attribute_size(8);
    let info = vk::RayTracingPipelineCreateInfoKHR::default().library_interface(&interface);
    let link_over = |hit| {
        let library = info.flags(vk::PipelineCreateFlags::LIBRARY_KHR);
        let libraries = [tracer.create(&[shaders::RAY_MISS, hit], library)];
        let parts = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
        let description = finish(tracer.create(&ALL[..1], info.library_info(&parts)));
        gpu.destroy(libraries.into());
        description
    };
    let whole = [shaders::RAY_GENERATION, shaders::RAY_MISS, shaders::RAY_ANY_HIT];
    [
        ("ray tracing", finish(tracer.create(&whole, Default::default()))),
        ("link over closest hit", link_over(shaders::RAY_HIT)),
        ("link over any hit", link_over(shaders::RAY_ANY_HIT)),
    ]
}

pub fn deferred(gpu: &Gpu) {
    let calls = khr::deferred_host_operations::Device::new(&gpu.instance, &gpu.device);
    let mut tracer = Tracer::new(gpu, 520);
    tracer.operation = unsafe { calls.create_deferred_operation(None) }.expect("an operation");
    tracer.finish(tracer.create(&ALL, Default::default()));
    unsafe { calls.destroy_deferred_operation(tracer.operation, None) };
}

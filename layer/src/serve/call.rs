//! A call that creates pipelines, whichever of the three kinds.
#![allow(unsafe_code)]

use std::ffi::c_void;

use ash::vk;
use vkwarm_recipe::Kind;

/// An array of create-infos.
#[derive(Clone, Copy)]
pub struct Infos {
    pub kind: Kind,
    pub first: *const c_void,
    pub count: usize,
}

impl Infos {
    pub fn at(&self, index: usize) -> *const c_void {
        let size = match self.kind {
            Kind::Graphics => size_of::<vk::GraphicsPipelineCreateInfo>(),
            Kind::Compute => size_of::<vk::ComputePipelineCreateInfo>(),
            _ => size_of::<vk::RayTracingPipelineCreateInfoKHR>(),
        };
        self.first.wrapping_byte_add(index * size)
    }
}

/// The next layer's function.
#[derive(Clone, Copy)]
pub enum Function {
    Graphics(vk::PFN_vkCreateGraphicsPipelines),
    Compute(vk::PFN_vkCreateComputePipelines),
    RayTracing(vk::PFN_vkCreateRayTracingPipelinesKHR),
}

/// The program's arguments. All `unsafe` functions that take one need them to be valid.
#[derive(Clone, Copy)]
pub struct Call {
    pub next: Function,
    pub device: vk::Device,
    pub operation: vk::DeferredOperationKHR,
    pub cache: vk::PipelineCache,
    pub infos: Infos,
    pub allocator: *const vk::AllocationCallbacks<'static>,
    pub out: *mut vk::Pipeline,
}

impl Call {
    /// Passes the call down as it is.
    ///
    /// # Safety
    /// See [`Call`].
    pub unsafe fn forward(&self) -> vk::Result {
        let Self { device, operation, cache, allocator, out, .. } = *self;
        let (count, infos) = (self.infos.count as u32, self.infos.first);
        // SAFETY: these are the program's own arguments.
        unsafe {
            match self.next {
                Function::Graphics(next) => {
                    next(device, cache, count, infos.cast(), allocator, out)
                }
                Function::Compute(next) => next(device, cache, count, infos.cast(), allocator, out),
                Function::RayTracing(next) => {
                    next(device, operation, cache, count, infos.cast(), allocator, out)
                }
            }
        }
    }

    /// The call that creates only the element at `index`, at once.
    pub fn only(&self, index: usize) -> Self {
        let infos = Infos { first: self.infos.at(index), count: 1, ..self.infos };
        let operation = vk::DeferredOperationKHR::null();
        Self { infos, operation, out: self.out.wrapping_add(index), ..*self }
    }

    /// Passes down a call of one element whose base is now `base`, and no longer an index.
    ///
    /// # Safety
    /// See [`Call`].
    pub unsafe fn forward_derived_from(&self, base: vk::Pipeline) -> vk::Result {
        macro_rules! rebased {
            ($info:ty) => {{
                let info = self.infos.first.cast::<$info>().read();
                let info = info.base_pipeline_handle(base).base_pipeline_index(-1);
                let infos = Infos { first: (&raw const info).cast(), ..self.infos };
                Self { infos, ..*self }.forward()
            }};
        }
        // SAFETY: the kind says which struct it is, and the copy outlives the call.
        unsafe {
            match self.infos.kind {
                Kind::Graphics => rebased!(vk::GraphicsPipelineCreateInfo),
                Kind::Compute => rebased!(vk::ComputePipelineCreateInfo),
                _ => rebased!(vk::RayTracingPipelineCreateInfoKHR),
            }
        }
    }

    /// The first element's `basePipelineIndex`, unless it is negative.
    ///
    /// # Safety
    /// See [`Call`].
    pub unsafe fn base_index(&self) -> Option<usize> {
        let info = self.infos.first;
        // SAFETY: the kind says which struct it is.
        let index = unsafe {
            match self.infos.kind {
                Kind::Graphics => {
                    (*info.cast::<vk::GraphicsPipelineCreateInfo>()).base_pipeline_index
                }
                Kind::Compute => {
                    (*info.cast::<vk::ComputePipelineCreateInfo>()).base_pipeline_index
                }
                _ => (*info.cast::<vk::RayTracingPipelineCreateInfoKHR>()).base_pipeline_index,
            }
        };
        index.try_into().ok()
    }
}

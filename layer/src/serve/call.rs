//! The arguments of a call that creates graphics, compute or ray tracing pipelines.
#![allow(unsafe_code)]

use std::ffi::c_void;

use ash::{prelude::VkResult, vk};
use vkwarm_driver::{CreateInfo, DriverError, Pipelines};
use vkwarm_recipe::{Kind, vk::pipeline_create as flag};

/// An array of create-infos.
#[derive(Clone, Copy)]
pub struct CreateInfos {
    pub kind: Kind,
    pub first: *const c_void,
    pub count: usize,
}

impl CreateInfos {
    pub fn at(&self, index: usize) -> *const c_void {
        let size = match self.kind {
            Kind::Graphics => size_of::<vk::GraphicsPipelineCreateInfo>(),
            Kind::Compute => size_of::<vk::ComputePipelineCreateInfo>(),
            _ => size_of::<vk::RayTracingPipelineCreateInfoKHR>(),
        };
        self.first.wrapping_byte_add(index * size)
    }
}

/// The next layer's function for creating pipelines of the call's kind.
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
    pub infos: CreateInfos,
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

    /// The call that creates only the element at `index`, without a deferred operation.
    pub fn only(&self, index: usize) -> Self {
        let infos = CreateInfos { first: self.infos.at(index), count: 1, ..self.infos };
        let operation = vk::DeferredOperationKHR::null();
        Self { infos, operation, out: self.out.wrapping_add(index), ..*self }
    }

    /// Passes down a call of one derivative pipeline, with its base named by the handle `base` in
    /// place of an index.
    ///
    /// # Safety
    /// See [`Call`].
    pub unsafe fn forward_derived_from(&self, base: vk::Pipeline) -> vk::Result {
        macro_rules! rebased {
            ($info:ty) => {{
                let info = self.infos.first.cast::<$info>().read();
                let info = info.base_pipeline_handle(base).base_pipeline_index(-1);
                let infos = CreateInfos { first: (&raw const info).cast(), ..self.infos };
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

    /// Has the driver create the first element with `more_flags` added, and without the base that
    /// `basePipelineIndex` names.
    ///
    /// # Safety
    /// See [`Call`].
    pub unsafe fn create_with_flags(
        &self,
        pipelines: &Pipelines,
        more_flags: u64,
    ) -> VkResult<vk::Pipeline> {
        // SAFETY: the caller vouches for the call.
        unsafe {
            let info = CreateInfo::new(self.infos.first).ok_or(vk::Result::ERROR_UNKNOWN)?;
            match pipelines.create(info, self.cache, more_flags, self.allocator) {
                Ok(pipeline) => Ok(pipeline),
                Err(DriverError::Call { result, .. }) => Err(result),
                Err(_) => Err(vk::Result::ERROR_UNKNOWN),
            }
        }
    }

    /// Creates the first element only if the driver's cache or the program's already has it.
    ///
    /// # Safety
    /// See [`Call`].
    pub unsafe fn create_without_compiling(&self, pipelines: &Pipelines) -> VkResult<vk::Pipeline> {
        // SAFETY: the caller vouches for the call.
        unsafe { self.create_with_flags(pipelines, flag::FAIL_ON_PIPELINE_COMPILE_REQUIRED) }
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

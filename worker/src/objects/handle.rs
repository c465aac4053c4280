//! Creates Vulkan objects of every kind, and destroys each when its handle is dropped.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, c_void},
    ptr,
};

use ash::vk::{self, Handle as _};
use vkwarm_driver::DriverError;
use vkwarm_execute::{OwnedHandle, validation};
use vkwarm_recipe::Kind;

use crate::gpu::Device;

type Create =
    unsafe extern "system" fn(vk::Device, *const c_void, *const c_void, *mut u64) -> vk::Result;
type Destroy = unsafe extern "system" fn(vk::Device, u64, *const c_void);

/// A live object.
pub struct Handle<'a> {
    device: &'a Device,
    kind: Kind,
    raw: u64,
}

impl<'a> Handle<'a> {
    /// Creates anything but a pipeline.
    ///
    /// # Safety
    /// `info` must be a create-info for `kind` that is valid on `device`.
    pub unsafe fn create(
        device: &'a Device,
        kind: Kind,
        info: *const c_void,
    ) -> Result<Self, DriverError> {
        let (names, _) = functions(kind);
        let call = names.first().and_then(|name| name.to_str().ok()).unwrap_or_default();
        let mut raw = 0;
        // SAFETY: all the create functions have this signature, and the caller vouches for the
        // create-info.
        let result = unsafe {
            let create: Create = device.function(names).ok_or(DriverError::NoFunction(call))?;
            create(device.handle(), info, ptr::null(), &mut raw)
        };
        vkwarm_driver::check(call, result)?;
        Ok(Self { device, kind, raw })
    }

    /// Creates a shader module.
    ///
    /// # Safety
    /// `code` must be SPIR-V that `device` supports.
    pub unsafe fn shader(device: &'a Device, code: &[u8]) -> Result<Self, DriverError> {
        let words = validation::words(code);
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: the caller guarantees that the device supports the code, which outlives the call.
        unsafe { Self::create(device, Kind::Shader, (&raw const info).cast()) }
    }

    /// Takes ownership of a pipeline.
    ///
    /// # Safety
    /// `pipeline` must be `device`'s, made with no allocator, and nobody else's to destroy.
    pub unsafe fn pipeline(device: &'a Device, kind: Kind, pipeline: vk::Pipeline) -> Self {
        Self { device, kind, raw: pipeline.as_raw() }
    }

    /// A null handle, which stands for an object that was not created.
    pub fn null(device: &'a Device, kind: Kind) -> Self {
        Self { device, kind, raw: 0 }
    }

    /// The driver's identifier for a shader module, with the algorithm behind it.
    pub fn module_identifier(&self) -> Option<(vkwarm_recipe::Hash, Vec<u8>)> {
        let algorithm = self.device.identifier_algorithm.filter(|_| self.kind == Kind::Shader)?;
        let mut found = vk::ShaderModuleIdentifierEXT::default();
        // SAFETY: the device has the feature, and this is one of its modules.
        unsafe {
            let get: vk::PFN_vkGetShaderModuleIdentifierEXT =
                self.device.function(&[c"vkGetShaderModuleIdentifierEXT"])?;
            get(self.device.handle(), vk::ShaderModule::from_raw(self.raw), &mut found);
        }
        Some((algorithm, found.identifier.get(..found.identifier_size as usize)?.into()))
    }
}

impl OwnedHandle for Handle<'_> {
    fn raw(&self) -> u64 {
        self.raw
    }
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        if self.raw == 0 {
            return;
        }
        // SAFETY: all the destroy functions have this signature, and the object is live and no
        // longer in use.
        unsafe {
            if let Some(destroy) = self.device.function::<Destroy>(&[functions(self.kind).1]) {
                destroy(self.device.handle(), self.raw, ptr::null());
            }
        }
    }
}

/// The functions that may create an object of this kind, and the one that destroys it.
fn functions(kind: Kind) -> (&'static [&'static CStr], &'static CStr) {
    match kind {
        Kind::Shader => (&[c"vkCreateShaderModule"], c"vkDestroyShaderModule"),
        Kind::Sampler => (&[c"vkCreateSampler"], c"vkDestroySampler"),
        Kind::YcbcrConversion => {
            (&[c"vkCreateSamplerYcbcrConversion"], c"vkDestroySamplerYcbcrConversion")
        }
        Kind::SetLayout => (&[c"vkCreateDescriptorSetLayout"], c"vkDestroyDescriptorSetLayout"),
        Kind::PipelineLayout => (&[c"vkCreatePipelineLayout"], c"vkDestroyPipelineLayout"),
        Kind::RenderPass => (&[c"vkCreateRenderPass"], c"vkDestroyRenderPass"),
        Kind::RenderPass2 => {
            (&[c"vkCreateRenderPass2KHR", c"vkCreateRenderPass2"], c"vkDestroyRenderPass")
        }
        Kind::Graphics | Kind::Compute | Kind::RayTracing => (&[], c"vkDestroyPipeline"),
        Kind::ShaderObjects => (&[], c"vkDestroyShaderEXT"),
    }
}

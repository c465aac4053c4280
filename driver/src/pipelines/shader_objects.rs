//! Creates, stores and loads shader objects: one unlinked shader, or one call that links, at a time.
//!
//! A driver has no key for a shader object, and takes any binary of its own build. So a result
//! holds the driver's keys for probe pipelines with the shaders' set layouts. With the variant,
//! which has the keys of probes with no layout, they stand for all that the device adds to the code.

use std::{ptr, slice};

use ash::vk::{self, Handle, ShaderCreateInfoEXT as Info};
use vkwarm_cache_format::{Binary, Compiled};

use super::{
    binary::BinaryBackend,
    creator::{Allocator, Creator},
    fit::Fit,
    functions,
    key::PipelineKey,
    probe::Probe,
};
use crate::error::{DriverError, check};

/// The unit in which a binary is kept, since Vulkan wants it aligned to 16 bytes.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Block([u8; 16]);

/// The memory from which the driver has made some shader objects.
pub struct ShaderBinaries(Vec<Vec<Block>>);

/// What [`ShaderObjects::load`] made.
pub struct LoadedShaders {
    /// A shader for each create-info. They are the caller's to destroy.
    pub shaders: Vec<vk::ShaderEXT>,
    /// It must outlive the shaders, on a driver with
    /// [`shader_objects_borrow_binaries`](crate::Quirks::shader_objects_borrow_binaries).
    pub binaries: ShaderBinaries,
}

/// The shader objects of one device.
///
/// The `infos` that each method takes must be valid together for the device's `vkCreateShadersEXT`,
/// and give SPIR-V.
pub struct ShaderObjects<'a> {
    pub(super) creator: &'a Creator,
    pub(super) functions: functions::ShaderObjects,
    /// What gives the keys. `None` where no key is known to prove that a binary fits.
    pub(super) keys: Option<&'a BinaryBackend>,
}

impl ShaderObjects<'_> {
    /// Compares a result with what this device would compile for `infos`, without compiling.
    ///
    /// # Safety
    /// See [`ShaderObjects`].
    pub unsafe fn fit(&self, infos: &[Info], compiled: &Compiled) -> Result<Fit, DriverError> {
        // SAFETY: the caller vouches for the create-infos.
        Ok(Fit::of(unsafe { self.key(infos) }?, compiled))
    }

    /// Compiles the shaders, and gives a binary for each. The result is empty if there is no key.
    ///
    /// # Safety
    /// See [`ShaderObjects`].
    pub unsafe fn store(&self, infos: &[Info]) -> Result<Compiled, DriverError> {
        // SAFETY: the caller vouches for the create-infos, and the shaders are never handed out.
        unsafe {
            let (key, shaders) = (self.key(infos)?, self.create(infos, ptr::null())?);
            let wanted = infos.iter().zip(&shaders).filter(|_| key.is_some());
            let binaries: Result<_, _> = wanted
                .map(|(info, &shader)| Ok(Binary { key: label(info), data: self.binary(shader)? }))
                .collect();
            self.destroy(&shaders, ptr::null());
            let mut compiled = Compiled { binaries: binaries? };
            key.inspect(|key| compiled.set_pipeline_key(key.as_bytes()));
            Ok(compiled)
        }
    }

    /// Creates the shaders from their result: all of them, or none.
    ///
    /// # Safety
    /// See [`ShaderObjects`]. `compiled` must be, intact, what `store` gave for these create-infos
    /// under this device's variant. A program's shaders must also [`fit`](Self::fit).
    pub unsafe fn load(
        &self,
        infos: &[Info],
        compiled: &Compiled,
        allocator: Allocator,
    ) -> Result<LoadedShaders, DriverError> {
        let code = compiled.code();
        let is_for =
            |(info, binary): (_, &Binary)| binary.key == label(info) && !binary.data.is_empty();
        if code.len() != infos.len() || !infos.iter().zip(code).all(is_for) {
            return Err(DriverError::Malformed);
        }
        let binaries = ShaderBinaries(code.iter().map(|binary| aligned(&binary.data)).collect());
        let from_binaries =
            infos.iter().zip(code).zip(&binaries.0).map(|((info, binary), copy)| Info {
                code_type: vk::ShaderCodeTypeEXT::BINARY,
                code_size: binary.data.len(),
                p_code: copy.as_ptr().cast(),
                ..*info
            });
        // SAFETY: the caller vouches for the create-infos and for the binaries.
        let shaders = unsafe { self.create(&Vec::from_iter(from_binaries), allocator) }?;
        Ok(LoadedShaders { shaders, binaries })
    }

    /// # Safety
    /// Each of `shaders` is null, or this device's, made with `allocator` and no longer in use.
    pub unsafe fn destroy(&self, shaders: &[vk::ShaderEXT], allocator: Allocator) {
        for &shader in shaders.iter().filter(|shader| !shader.is_null()) {
            // SAFETY: the caller vouches for the shader.
            unsafe { (self.functions.destroy)(self.creator.device, shader, allocator) };
        }
    }

    /// Creates all the shaders, or none. The create-infos must be valid, and may give binaries.
    unsafe fn create(
        &self,
        infos: &[Info],
        allocator: Allocator,
    ) -> Result<Vec<vk::ShaderEXT>, DriverError> {
        let (device, count) = (self.creator.device, infos.len() as u32);
        let mut shaders = vec![vk::ShaderEXT::null(); infos.len()];
        // SAFETY: there is room for each handle, and a call that fails leaves each live or null.
        unsafe {
            let result = (self.functions.create)(
                device,
                count,
                infos.as_ptr(),
                allocator,
                shaders.as_mut_ptr(),
            );
            check("vkCreateShadersEXT", result)
                .inspect_err(|_| self.destroy(&shaders, allocator))?;
        }
        Ok(shaders)
    }

    /// The binary of `shader`, which must be live.
    unsafe fn binary(&self, shader: vk::ShaderEXT) -> Result<Vec<u8>, DriverError> {
        let get = |size: &mut usize, data: *mut Block| {
            // SAFETY: the shader is live, and `data` is null or has room for `size` bytes.
            let result =
                unsafe { (self.functions.data)(self.creator.device, shader, size, data.cast()) };
            check("vkGetShaderBinaryDataEXT", result)
        };
        let mut size = 0;
        get(&mut size, ptr::null_mut())?;
        let mut blocks = vec![Block([0; _]); size.div_ceil(size_of::<Block>())];
        get(&mut size, blocks.as_mut_ptr())?;
        let data = Vec::from_iter(blocks.iter().flat_map(|block| block.0).take(size));
        if data.is_empty() { Err(DriverError::Malformed) } else { Ok(data) }
    }

    /// A hash of the driver's keys for a probe pipeline with each shader's set layouts. Options such
    /// as a forced anisotropy change only an immutable sampler, and so only such a key.
    unsafe fn key(&self, infos: &[Info]) -> Result<Option<PipelineKey>, DriverError> {
        let Some(backend) = self.keys else { return Ok(None) };
        let mut keys = Vec::with_capacity(infos.len());
        for info in infos {
            // SAFETY: a valid create-info has that many set layouts, and the same rules for them as
            // a pipeline layout has.
            let mut probe = unsafe {
                let sets = match info.set_layout_count {
                    0 => &[],
                    count => slice::from_raw_parts(info.p_set_layouts, count as usize),
                };
                let given = sets.iter().copied().filter(|set| !set.is_null());
                Probe::with_sets(self.creator, &Vec::from_iter(given))?
            };
            keys.push(probe.compute(|it| backend.key(self.creator.device, Some(it)))?);
        }
        Ok((!keys.iter().any(PipelineKey::is_blank)).then(|| PipelineKey::of_keys(&keys)))
    }
}

/// What a shader's binary is stored with in place of a driver's key: its stage.
fn label(info: &Info) -> Vec<u8> {
    info.stage.as_raw().to_le_bytes().into()
}

fn aligned(data: &[u8]) -> Vec<Block> {
    let mut blocks = vec![Block([0; _]); data.len().div_ceil(size_of::<Block>())];
    for (block, bytes) in blocks.iter_mut().zip(data.chunks(size_of::<Block>())) {
        block.0[..bytes.len()].copy_from_slice(bytes);
    }
    blocks
}

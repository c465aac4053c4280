//! Hands checked shader objects to the driver. The comment of `prepared` says how far they are checked.
#![allow(unsafe_code)]

use std::{
    ptr, slice,
    time::{Duration, Instant},
};

use ash::vk;
use bumpalo::Bump;
use vkwarm_cache_format::{Compiled, Snapshot};
use vkwarm_driver::{DriverError, Fit, LoadedFrom, ShaderObjects};
use vkwarm_execute::validation;
use vkwarm_recipe::{tree::Node, vk::ShaderObjectsCreateInfo};

use super::error::ObjectError;

/// The create-infos of one recipe of shader objects, with their code.
pub(super) struct ShaderSet<'a> {
    device: ShaderObjects<'a>,
    infos: Vec<vk::ShaderCreateInfoEXT<'a>>,
}

impl<'a> ShaderSet<'a> {
    /// Reads the code of `recipe` into `arena`.
    ///
    /// # Safety
    /// `root` is the create-info of `recipe`, which has been checked against `device`. It and the
    /// objects that it names are valid for `'a`.
    pub unsafe fn new(
        device: ShaderObjects<'a>,
        recipe: &Node,
        root: &ShaderObjectsCreateInfo,
        snapshot: &Snapshot,
        arena: &'a Bump,
    ) -> Result<Self, ObjectError> {
        let modules = recipe.get("pModules").elements();
        if modules.is_empty() {
            return Err(ObjectError::invalid("it has no shader"));
        }
        // SAFETY: the root has a create-info for each module, laid out as ash's is.
        let bare: &[vk::ShaderCreateInfoEXT] =
            unsafe { slice::from_raw_parts(root.p_create_infos.cast(), modules.len()) };
        let mut infos = Vec::with_capacity(bare.len());
        for (info, module) in bare.iter().zip(modules) {
            let hash = module.reference().ok_or(ObjectError::invalid("a shader is missing"))?.hash;
            let code = snapshot.object(hash)?.ok_or(ObjectError::MissingShaders([hash].into()))?;
            let words = arena.alloc_slice_copy(&validation::words(&code.bytes));
            infos.push(vk::ShaderCreateInfoEXT {
                code_type: vk::ShaderCodeTypeEXT::SPIRV,
                code_size: size_of_val(words),
                p_code: words.as_ptr().cast(),
                ..*info
            });
        }
        Ok(Self { device, infos })
    }

    pub fn store(&self) -> Result<Compiled, DriverError> {
        // SAFETY: the caller of `new` vouched for the create-infos.
        unsafe { self.device.store(&self.infos) }
    }

    /// How long it takes to compile the shaders and to read their binaries.
    pub fn time(&self) -> Result<Duration, DriverError> {
        let start = Instant::now();
        self.store().map(|_| start.elapsed())
    }

    pub fn fit(&self, compiled: &Compiled) -> Result<Fit, DriverError> {
        // SAFETY: the caller of `new` vouched for the create-infos.
        unsafe { self.device.fit(&self.infos, compiled) }
    }

    /// Creates the shaders from their result, or in the usual way if that is empty, and destroys them.
    pub fn load(&self, compiled: &Compiled) -> Result<LoadedFrom, DriverError> {
        if compiled.binaries.is_empty() {
            return self.store().map(|_| LoadedFrom::Nothing);
        }
        // SAFETY: the caller of `new` vouched for the create-infos, and the shaders go nowhere else.
        unsafe {
            let loaded = self.device.load(&self.infos, compiled, ptr::null())?;
            self.device.destroy(&loaded.shaders, ptr::null());
        }
        Ok(LoadedFrom::Stored)
    }
}

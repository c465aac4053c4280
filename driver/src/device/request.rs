//! `VkDeviceCreateInfo`s: a worker's own, and a program's with our needs added.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, CString, c_char},
    slice,
};

use ash::vk;
use vkwarm_cache_format::Backend;
use vkwarm_recipe::features::{self, Chain};

use super::{
    Enabled, Error, Offer,
    plan::Planner,
    rules::{self, Role},
};

/// Extension names as Vulkan takes them.
struct ExtensionNames {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

impl ExtensionNames {
    fn new<'a>(borrowed: &[*const c_char], more: impl IntoIterator<Item = &'a String>) -> Self {
        let owned: Vec<_> = more.into_iter().filter_map(|it| CString::new(&**it).ok()).collect();
        let pointers = borrowed.iter().copied().chain(owned.iter().map(|it| it.as_ptr())).collect();
        Self { pointers, _owned: owned }
    }
}

/// Owns the extension names and feature structs that a worker's `VkDeviceCreateInfo` points at.
pub struct Request {
    extensions: ExtensionNames,
    core: vk::PhysicalDeviceFeatures,
    chain: Chain,
}

impl Request {
    /// Builds the extension list and the feature structs for `enabled`.
    pub fn new(enabled: &Enabled) -> Self {
        let implied = rules::IMPLIED_FEATURES.iter().filter(|it| enabled.has(it.0)).map(|it| it.1);
        let features = enabled.features.iter().map(String::as_str).chain(implied);
        Self {
            extensions: ExtensionNames::new(&[], &enabled.extensions),
            core: features::core(|name| enabled.has(name)),
            chain: Chain::enabling(features, &|need| enabled.meets(need)),
        }
    }

    /// The create-info, which still lacks its queues.
    pub fn create_info(&self) -> vk::DeviceCreateInfo<'_> {
        vk::DeviceCreateInfo { p_next: self.chain.head(), ..Default::default() }
            .enabled_extension_names(&self.extensions.pointers)
            .enabled_features(&self.core)
    }
}

impl Enabled {
    /// What a program's create-info enables, on a GPU whose offer has this `version`.
    ///
    /// # Safety
    /// `info` is valid for `vkCreateDevice`.
    pub unsafe fn of_device(info: &vk::DeviceCreateInfo<'_>, version: u32) -> Self {
        // SAFETY: the caller vouches for all that `info` points at.
        unsafe {
            let names = extension_names(info).iter().map(|&name| CStr::from_ptr(name));
            let extensions = names.map(|name| name.to_string_lossy().into_owned()).collect();
            Self { version, extensions, features: features::of_device(info) }
        }
    }
}

/// A program's create-info with a back end's needs added. The program's memory is only read.
pub struct Amended<'a> {
    original: vk::DeviceCreateInfo<'a>,
    enabled: Enabled,
    extensions: ExtensionNames,
    chain: Chain,
}

impl<'a> Amended<'a> {
    /// Adds what loading from `backend` needs, and `pipelineCreationCacheControl` if it is
    /// available.
    ///
    /// The first structs of the `pNext` chain may be copied, so a layer must advance the loader's
    /// `VkLayerDeviceCreateInfo` link before this call.
    ///
    /// # Safety
    /// `info` is valid for `vkCreateDevice`, and stays so while the result lives.
    pub unsafe fn new(
        info: &vk::DeviceCreateInfo<'a>,
        offer: &Offer,
        backend: Backend,
    ) -> Result<Self, Error> {
        // SAFETY: the caller vouches for `info`.
        let (own, names) =
            unsafe { (Enabled::of_device(info, offer.version), extension_names(info)) };
        let amend = |enabled: Enabled| {
            let added: Vec<_> =
                enabled.features.difference(&own.features).map(|it| &**it).collect();
            // SAFETY: the caller vouches for `info`, and so for its chain.
            let chain = unsafe { Chain::amending(info.p_next, &added) }?;
            let extensions =
                ExtensionNames::new(names, enabled.extensions.difference(&own.extensions));
            Ok(Self { original: *info, enabled, extensions, chain })
        };
        let mut planner = Planner::new(offer, own.clone());
        planner.add_backend(backend, Role::Load)?;
        let least = planner.enabled.clone();
        planner.add(rules::CACHE_CONTROL);
        amend(planner.enabled).or_else(|_: Error| amend(least))
    }

    /// The create-info to pass to the next layer or the driver.
    pub fn create_info(&self) -> vk::DeviceCreateInfo<'_> {
        vk::DeviceCreateInfo { p_next: self.chain.head(), ..self.original }
            .enabled_extension_names(&self.extensions.pointers)
    }

    /// Everything that the create-info enables: the program's own set and the additions.
    pub fn enabled(&self) -> &Enabled {
        &self.enabled
    }
}

/// # Safety
/// `info` is valid for `vkCreateDevice`.
unsafe fn extension_names<'a>(info: &'a vk::DeviceCreateInfo<'_>) -> &'a [*const c_char] {
    match info.enabled_extension_count as usize {
        0 => &[],
        // SAFETY: the pointer is valid for a count that is not 0.
        count => unsafe { slice::from_raw_parts(info.pp_enabled_extension_names, count) },
    }
}

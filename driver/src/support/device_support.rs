//! The features, limits and formats of one device, against which objects are checked.
#![allow(unsafe_code)]

use ash::vk;
use vkwarm_recipe::needs;

use super::{capabilities::Capabilities, formats::Formats};
use crate::device::{Enabled, Offer, Properties};

/// The features, limits and formats that one device supports.
pub struct Support {
    pub(super) capabilities: Capabilities,
    pub(super) properties: Properties,
    pub(super) formats: Formats,
}

impl Support {
    /// Describes a device that was made with `enabled` from `offer`.
    pub fn new(offer: &Offer, enabled: &Enabled, formats: Formats) -> Self {
        Self {
            capabilities: Capabilities::new(offer, enabled),
            properties: offer.properties.clone(),
            formats,
        }
    }

    /// Like [`Support::new`], with the formats queried from the GPU.
    ///
    /// # Safety
    /// `physical` belongs to `instance`, and `offer` is its offer.
    pub unsafe fn query(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        offer: &Offer,
        enabled: &Enabled,
    ) -> Self {
        let known = needs::formats().iter();
        let offered = known.filter(|it| it.2.is_empty() || needs::is_met(it.2, |it| offer.has(it)));
        let formats = offered.map(|&(number, ..)| {
            let format = vk::Format::from_raw(number as i32);
            // SAFETY: the caller vouches for the handle, and the GPU knows the format.
            let it = unsafe { instance.get_physical_device_format_properties(physical, format) };
            (format, it.buffer_features | it.optimal_tiling_features | it.linear_tiling_features)
        });
        Self::new(offer, enabled, formats.collect())
    }

    pub(super) fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.properties.core.limits
    }
}

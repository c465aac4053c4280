//! What a GPU can do with each format.

use std::collections::HashMap;

use ash::vk::{self, FormatFeatureFlags as Feature};
use vkwarm_recipe::needs;

use super::refusal::{Checked, Refusal};

/// A use of a format: the format features of which it needs at least one, and the words that name
/// the use in the reason for `unsupported`.
pub(super) type Use = (Feature, &'static str);

pub(super) const VERTEX: Use = (Feature::VERTEX_BUFFER, "for vertices");
pub(super) const COLOUR: Use = (Feature::COLOR_ATTACHMENT, "as a colour attachment");
pub(super) const BLENDED: Use = (Feature::COLOR_ATTACHMENT_BLEND, "for blending");
pub(super) const DEPTH: Use =
    (Feature::DEPTH_STENCIL_ATTACHMENT, "as a depth or stencil attachment");
pub(super) const SAMPLED: Use = (Feature::SAMPLED_IMAGE, "for sampling");
pub(super) const ANY: Use = (Feature::from_raw(u32::MAX), "at all");

/// Each format's features, in buffers and in images of any tiling together.
#[derive(Clone, Debug, Default)]
pub struct Formats(HashMap<u64, Feature>);

impl FromIterator<(vk::Format, Feature)> for Formats {
    fn from_iter<T: IntoIterator<Item = (vk::Format, Feature)>>(all: T) -> Self {
        let numbered = all.into_iter().map(|it| (it.0.as_raw().cast_unsigned().into(), it.1));
        Self(numbered.collect())
    }
}

impl Formats {
    pub(super) fn check(&self, format: u64, (features, purpose): Use) -> Checked {
        if self.0.get(&format).is_some_and(|it| it.intersects(features)) {
            return Ok(());
        }
        let name = needs::formats().iter().find(|it| it.0 == format);
        // The GPU was not asked about a format that is newer than vk.xml, and may have it.
        if name.is_none() && needs::is_extension_value(format) {
            return Ok(());
        }
        let name = name.map_or_else(|| format!("format {format}"), |it| it.1.to_owned());
        Err(Refusal::Unsupported(format!("the device cannot use {name} {purpose}")))
    }

    /// Like `check`, but accepts `VK_FORMAT_UNDEFINED`, which stands for no attachment.
    pub(super) fn check_attachment(&self, format: u64, purpose: Use) -> Checked {
        if format == 0 { Ok(()) } else { self.check(format, purpose) }
    }
}

//! Checks that a device has the versions, extensions, features and properties that an object needs.

use std::collections::HashSet;

use ash::vk::{self, SubgroupFeatureFlags as Subgroup};
use vkwarm_recipe::{
    features,
    needs::{self, Need},
};

use super::refusal::{Checked, Refusal};
use crate::device::{Enabled, Offer, Properties};

/// What objects may rely on. Programs often use a feature that the GPU has without enabling it, and
/// drivers compile by what the GPU has. So the only things that must really be enabled are those
/// whose absence leaves a driver unprepared: the versions and extensions that define structs and
/// values.
pub(super) struct Capabilities {
    /// For create-infos: the device's enabled version and extensions, with every feature of theirs
    /// that the GPU has.
    for_state: Enabled,
    /// For shaders: everything that the GPU has, enabled or not.
    for_shaders: Enabled,
    properties: HashSet<&'static str>,
}

impl Capabilities {
    pub fn new(offer: &Offer, enabled: &Enabled) -> Self {
        let reachable = |name: &&String| features::sources(name).any(|it| enabled.meets(it));
        let features = offer.features.iter().filter(reachable).cloned().collect();
        Self {
            for_state: Enabled { features, ..enabled.clone() },
            for_shaders: Enabled {
                version: offer.properties.core.api_version.max(offer.version),
                extensions: offer.extensions.clone(),
                features: offer.features.clone(),
            },
            properties: property_names(&offer.properties).collect(),
        }
    }

    pub fn check_state(&self, needs: &[Need]) -> Checked {
        first_unmet(needs, |name| self.for_state.has(name))
    }

    pub fn check_shader(&self, needs: &[Need]) -> Checked {
        first_unmet(needs, |name| self.for_shaders.has(name) || self.properties.contains(name))
    }

    /// Refuses an object unless the device meets the need `text`. `cause` names what has that need.
    pub fn require(&self, text: &'static str, cause: &'static str) -> Checked {
        self.check_state(&[Need { text, cause: cause.into(), is_wish: false }])
    }
}

fn first_unmet(needs: &[Need], has: impl Fn(&str) -> bool) -> Checked {
    match needs.iter().find(|need| !need.is_wish && !needs::is_met(need.text, &has)) {
        Some(Need { cause, text, .. }) => {
            Err(Refusal::Unsupported(format!("{cause} needs {text}")))
        }
        None => Ok(()),
    }
}

/// The properties that allow a SPIR-V capability, by the names that needs give them.
#[rustfmt::skip]
fn property_names(properties: &Properties) -> impl Iterator<Item = &'static str> {
    let operations = properties.subgroup.supported_operations;
    let subgroup = [
        (Subgroup::BASIC, "VK_SUBGROUP_FEATURE_BASIC_BIT"),
        (Subgroup::VOTE, "VK_SUBGROUP_FEATURE_VOTE_BIT"),
        (Subgroup::ARITHMETIC, "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"),
        (Subgroup::BALLOT, "VK_SUBGROUP_FEATURE_BALLOT_BIT"),
        (Subgroup::SHUFFLE, "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"),
        (Subgroup::SHUFFLE_RELATIVE, "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"),
        (Subgroup::CLUSTERED, "VK_SUBGROUP_FEATURE_CLUSTERED_BIT"),
        (Subgroup::QUAD, "VK_SUBGROUP_FEATURE_QUAD_BIT"),
        (Subgroup::PARTITIONED_NV, "VK_SUBGROUP_FEATURE_PARTITIONED_BIT_NV"),
    ];
    let it = &properties.float_controls;
    let float_controls = [
        (it.shader_denorm_preserve_float16, "shaderDenormPreserveFloat16"),
        (it.shader_denorm_preserve_float32, "shaderDenormPreserveFloat32"),
        (it.shader_denorm_preserve_float64, "shaderDenormPreserveFloat64"),
        (it.shader_denorm_flush_to_zero_float16, "shaderDenormFlushToZeroFloat16"),
        (it.shader_denorm_flush_to_zero_float32, "shaderDenormFlushToZeroFloat32"),
        (it.shader_denorm_flush_to_zero_float64, "shaderDenormFlushToZeroFloat64"),
        (it.shader_signed_zero_inf_nan_preserve_float16, "shaderSignedZeroInfNanPreserveFloat16"),
        (it.shader_signed_zero_inf_nan_preserve_float32, "shaderSignedZeroInfNanPreserveFloat32"),
        (it.shader_signed_zero_inf_nan_preserve_float64, "shaderSignedZeroInfNanPreserveFloat64"),
        (it.shader_rounding_mode_rte_float16, "shaderRoundingModeRTEFloat16"),
        (it.shader_rounding_mode_rte_float32, "shaderRoundingModeRTEFloat32"),
        (it.shader_rounding_mode_rte_float64, "shaderRoundingModeRTEFloat64"),
        (it.shader_rounding_mode_rtz_float16, "shaderRoundingModeRTZFloat16"),
        (it.shader_rounding_mode_rtz_float32, "shaderRoundingModeRTZFloat32"),
        (it.shader_rounding_mode_rtz_float64, "shaderRoundingModeRTZFloat64"),
    ];
    let subgroup = subgroup.into_iter().filter(move |it| operations.contains(it.0)).map(|it| it.1);
    subgroup.chain(float_controls.into_iter().filter(|it| it.0 != vk::FALSE).map(|it| it.1))
}

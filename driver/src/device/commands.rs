//! The Vulkan commands that a device has only because of what the layer enabled.
//!
//! Programs choose their code paths by whether `vkGetDeviceProcAddr` gives null, so the layer must
//! give null for these.

use std::collections::BTreeSet;

use ash::vk;
use vkwarm_recipe::needs;

use super::Enabled;

/// A command that came with Vulkan 1.2, and that overlays and recorders have no reason to hook.
const COMMAND_OF_1_2: &str = "vkGetBufferOpaqueCaptureAddress";

/// The commands that a device made with `actual` has, and one made with only the program's `own`
/// set would not have. The version in each is the instance's `apiVersion`.
///
/// `is_given` says whether the device beneath the layer gives an address for a command. A driver
/// may give core commands of a later version than the instance's, and a program may rely on that.
/// Such a driver would have given the commands of the raised version anyway, so they do not count
/// as gained.
pub fn gained_commands(
    own: &Enabled,
    actual: &Enabled,
    is_given: impl Fn(&str) -> bool,
) -> BTreeSet<&'static str> {
    let is_raised = own.version < actual.version && actual.version < vk::API_VERSION_1_2;
    let version = if is_raised && !is_given(COMMAND_OF_1_2) { own.version } else { actual.version };
    let own = Enabled { version, ..own.clone() };
    needs::commands().filter(|it| actual.meets(it.1) && !own.meets(it.1)).map(|it| it.0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn device(minor: u32, extensions: &str) -> Enabled {
        Enabled {
            version: vk::make_api_version(0, 1, minor, 0),
            extensions: extensions.split_whitespace().map(str::to_owned).collect(),
            ..Enabled::default()
        }
    }

    #[test]
    fn an_added_extensions_commands_are_gained_and_their_core_names_are_not() {
        let actual = device(3, "VK_KHR_dynamic_rendering");
        let gained = gained_commands(&device(3, ""), &actual, |_| true);
        assert_eq!(gained, ["vkCmdBeginRenderingKHR", "vkCmdEndRenderingKHR"].into());
        assert_eq!(gained_commands(&actual, &actual, |_| true), [].into());
    }

    #[test]
    fn a_command_that_the_program_has_from_another_extension_stays() {
        let actual = device(2, "VK_EXT_shader_object VK_EXT_extended_dynamic_state");
        assert_eq!(
            gained_commands(&device(2, "VK_EXT_shader_object"), &actual, |_| true),
            [].into()
        );
        let gained =
            gained_commands(&device(2, "VK_EXT_extended_dynamic_state"), &actual, |_| true);
        assert!(gained.contains("vkCreateShadersEXT") && !gained.contains("vkCmdSetCullModeEXT"));
    }

    #[test]
    fn a_raised_version_counts_only_if_the_driver_goes_by_the_version() {
        let own = device(0, "VK_KHR_maintenance1");
        let actual = device(1, "VK_KHR_maintenance1");
        let gained = gained_commands(&own, &actual, |_| false);
        assert!(gained.contains("vkTrimCommandPool") && !gained.contains("vkTrimCommandPoolKHR"));
        assert_eq!(gained_commands(&own, &actual, |name| name == COMMAND_OF_1_2), [].into());
        let unnamed = Enabled { version: 0, ..own };
        assert_eq!(gained_commands(&unnamed, &actual, |_| false), gained);
    }
}

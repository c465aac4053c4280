//! Whether the layers beneath ours can be trusted with pipeline binaries.

use std::{ffi::CStr, path::PathBuf};

use ash::vk;
use vkwarm_cache_format::Backend;
use vkwarm_platform::library;

use super::loader_chain::{ChainPosition, Link};

/// What the layers beneath do to a call with binaries. The later is the worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum BinaryHandling {
    /// None of them looks into pipeline creation without knowing binaries.
    #[default]
    Passes,
    /// One does, and so might drop the struct that holds them.
    MayDrop,
    /// One that wraps handles knows binaries. It may be validating our calls.
    Checks,
    /// One that wraps handles does not know them. It would drop the struct, complain of the
    /// extension, and let its own handles through to the driver's function for keys.
    Breaks,
}

/// The worst handling of binaries among the layers beneath ours, and that layer's library.
pub type WorstLowerLayer = (BinaryHandling, PathBuf);

/// `find` asks one layer for a function.
pub fn inspect_layers(
    position: &ChainPosition<vk::PFN_vkGetDeviceProcAddr>,
    find: impl Fn(&Link<vk::PFN_vkGetDeviceProcAddr>, &CStr) -> vk::PFN_vkVoidFunction,
) -> WorstLowerLayer {
    let inspect = |layer: Link<_>| {
        let file = library::containing(layer.get_instance_proc_addr as _)?;
        let owner = |name: &CStr| library::containing(find(&layer, name)? as _);
        Some((handling(|name| owner(name).as_ref() == Some(&file)), file))
    };
    position.lower_layers().filter_map(inspect).max().unwrap_or_default()
}

pub fn is_usable(backend: Backend, lower_layers: BinaryHandling) -> bool {
    (backend, lower_layers) != (Backend::Binary, BinaryHandling::Breaks)
}

/// The handling by one layer. `hooks` says whether it has a function of its own for a command.
fn handling(hooks: impl Fn(&CStr) -> bool) -> BinaryHandling {
    // Recorders and overlays do not follow a layout to its end. A layer that wraps handles must.
    let wraps_handles = hooks(c"vkDestroyPipelineLayout") && hooks(c"vkCmdBindPipeline");
    match (wraps_handles, hooks(c"vkGetPipelineKeyKHR")) {
        (true, true) => BinaryHandling::Checks,
        (true, false) => BinaryHandling::Breaks,
        (false, false) if PIPELINE_CREATE_COMMANDS.into_iter().any(&hooks) => {
            BinaryHandling::MayDrop
        }
        (false, _) => BinaryHandling::Passes,
    }
}

const PIPELINE_CREATE_COMMANDS: [&CStr; 3] =
    [c"vkCreateComputePipelines", c"vkCreateGraphicsPipelines", c"vkCreateRayTracingPipelinesKHR"];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_is_judged_by_what_it_hooks() {
        let of = |hooked: &[&CStr]| handling(|name| hooked.contains(&name));
        let wrapper =
            [c"vkDestroyPipelineLayout", c"vkCmdBindPipeline", PIPELINE_CREATE_COMMANDS[0]];
        assert_eq!(of(&[c"vkQueuePresentKHR", c"vkCmdBindPipeline"]), BinaryHandling::Passes);
        assert_eq!(of(&PIPELINE_CREATE_COMMANDS[1..2]), BinaryHandling::MayDrop);
        assert_eq!(of(&wrapper), BinaryHandling::Breaks);
        assert_eq!(of(&[&wrapper[..], &[c"vkGetPipelineKeyKHR"]].concat()), BinaryHandling::Checks);
    }
}

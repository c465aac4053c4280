//! Whether the layers between this one and the driver can be trusted with pipeline binaries.

use std::{ffi::CStr, path::PathBuf};

use ash::vk;
use vkwarm_cache_format::Backend;
use vkwarm_platform::library;

use super::loader_chain::{ChainPosition, Link};

/// What a lower layer does to a call with pipeline binaries. A later variant is worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum BinaryHandling {
    /// It does not hook pipeline creation, or it knows binaries.
    #[default]
    Passes,
    /// It hooks pipeline creation without knowing binaries, and so might drop the struct that holds
    /// them.
    MayDrop,
    /// It wraps handles and knows binaries. It may be validating our calls.
    Checks,
    /// It wraps handles and does not know binaries. It would drop the struct, complain of the
    /// extension, and let its own handles through to the driver's `vkGetPipelineKeyKHR`.
    Breaks,
}

/// The worst handling of binaries among the lower layers, and the library of the layer that has it.
pub type WorstLowerLayer = (BinaryHandling, PathBuf);

/// Finds the lower layer that handles binaries worst. `find` asks one layer for a function; a layer
/// hooks a command if that function lies in its own library.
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

/// Whether `backend` works through lower layers that handle binaries so.
pub fn is_usable(backend: Backend, lower_layers: BinaryHandling) -> bool {
    (backend, lower_layers) != (Backend::Binary, BinaryHandling::Breaks)
}

/// The handling by one layer. `hooks` says whether it has a function of its own for a command.
fn handling(hooks: impl Fn(&CStr) -> bool) -> BinaryHandling {
    // Recorders and overlays do not hook the destruction of a layout. A layer that wraps handles
    // must.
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

//! Whether the layers beneath ours can be trusted with pipeline binaries.

use std::ffi::CStr;

/// What the layers beneath do to a call with binaries. The later is the worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handling {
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

/// The handling by one layer. `hooks` says whether it has a function of its own for a command.
pub fn handling(hooks: impl Fn(&CStr) -> bool) -> Handling {
    // Recorders and overlays do not follow a layout to its end. A layer that wraps handles must.
    let wraps_handles = hooks(c"vkDestroyPipelineLayout") && hooks(c"vkCmdBindPipeline");
    match (wraps_handles, hooks(c"vkGetPipelineKeyKHR")) {
        (true, true) => Handling::Checks,
        (true, false) => Handling::Breaks,
        (false, false) if CREATIONS.into_iter().any(&hooks) => Handling::MayDrop,
        (false, _) => Handling::Passes,
    }
}

const CREATIONS: [&CStr; 3] =
    [c"vkCreateComputePipelines", c"vkCreateGraphicsPipelines", c"vkCreateRayTracingPipelinesKHR"];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_is_judged_by_what_it_hooks() {
        let of = |hooked: &[&CStr]| handling(|name| hooked.contains(&name));
        let wrapper = [c"vkDestroyPipelineLayout", c"vkCmdBindPipeline", CREATIONS[0]];
        assert_eq!(of(&[c"vkQueuePresentKHR", c"vkCmdBindPipeline"]), Handling::Passes);
        assert_eq!(of(&CREATIONS[1..2]), Handling::MayDrop);
        assert_eq!(of(&wrapper), Handling::Breaks);
        assert_eq!(of(&[&wrapper[..], &[c"vkGetPipelineKeyKHR"]].concat()), Handling::Checks);
    }
}

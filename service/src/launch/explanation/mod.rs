//! What the player is told at the end of a launch.

mod bits32;
pub mod counts;
mod no_device;

use std::ffi::OsString;

use no_device::Facts;
use vkwarm_coordinator::workers::Width;
use vkwarm_programs::command_line::Invocation;
use vkwarm_protocol::launch::{Gap, LAYER_LIBRARY, Launch};
use vkwarm_store::Startup;

/// What became of the program's pipelines, or why none was seen.
pub fn of_launch(
    launch: &Launch,
    command: &[OsString],
    invocation: Option<&Invocation>,
    gaps: &[Gap],
    startup: &Startup,
) -> Vec<String> {
    let was_game_left = gaps.contains(&Gap::StillRunning);
    let has_lost_reports = gaps.iter().any(|gap| *gap != Gap::StillRunning);
    if !launch.devices.is_empty() || has_lost_reports {
        let suggestion = was_game_left.then(|| no_device::SUGGEST_FOLLOW.into());
        return counts::explain(launch)
            .into_iter()
            .chain(counts::explain_gaps(gaps))
            .chain(suggestion)
            .collect();
    }
    let layer = Width::Bits32.file(LAYER_LIBRARY, &startup.executable);
    let windows_program = invocation.filter(|it| it.is_windows);
    let facts = Facts {
        was_loaded: launch.loaded,
        is_game_running: was_game_left,
        settings: no_device::settings_against_layer(command, startup),
        missing_32_bit_layer: Some(layer).filter(|layer| !layer.is_file()),
        program_32: bits32::program_32(
            command,
            windows_program
                .map(|it| startup.with_environment(|environment| environment.file_of(it))),
            startup,
        ),
    };
    no_device::explain(facts).into_iter().chain(counts::explain_gaps(gaps)).collect()
}

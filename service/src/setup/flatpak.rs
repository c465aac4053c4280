//! What a launcher that is a Flatpak needs.
//!
//! It sees neither this user's layers nor this machine's driver, so nothing that is compiled outside
//! it would fit. vkwarm must run inside it.

use std::path::Path;

use vkwarm_store::Startup;

use crate::games::{self, Launcher};

/// The steps for each launcher that is a Flatpak.
pub fn advice(startup: &Startup) -> Vec<String> {
    let quoted =
        |path: &Path| shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned();
    let ours = quoted(startup.executable.parent().unwrap_or(Path::new("")));
    let steps = |(launcher, id, folder): (Launcher, &str, std::path::PathBuf)| {
        let (copy, vkwarm) =
            (quoted(&folder.join("vkwarm")), quoted(&folder.join("vkwarm/vkwarm")));
        let place = match launcher {
            Launcher::Steam => {
                format!("in each game's Launch Options, enter: {vkwarm} run -- %command%")
            }
            Launcher::Heroic => {
                format!("in the game defaults, add the wrapper {vkwarm} with the arguments: run --")
            }
            Launcher::Lutris => {
                format!("in the global options, set the command prefix: {vkwarm} run --")
            }
        };
        [
            format!(
                "{launcher} is a Flatpak, which has its own driver and does not see this set-up. For its games:"
            ),
            format!("  1. copy vkwarm into it: cp -rLT {ours} {copy}"),
            format!("  2. {place}"),
            format!("  3. run other commands as: flatpak run --command={vkwarm} {id} status"),
        ]
    };
    games::installed_flatpaks(startup).into_iter().flat_map(steps).collect()
}

//! The real drivers that need no GPU.

use std::{env, process::Command};

/// A driver, as `scripts/with-driver` offers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// AMD's compiler in Mesa 25, for navi21: the `binary` back end.
    Radv25,
    /// The same, for another GPU.
    Radv25Navi31,
    /// The first, for 32-bit programs too.
    Radv25WithI386,
    /// AMD's compiler in Mesa 22: the `pipeline-cache` back end.
    Radv22,
    /// The software rasteriser: the `driver-cache` back end.
    Lavapipe,
}

impl Driver {
    /// The variables that select it, and `PATH`.
    pub fn variables(self) -> Vec<(String, String)> {
        let name = match self {
            Self::Radv25 => "radv25",
            Self::Radv25Navi31 => "radv25:navi31",
            Self::Radv25WithI386 => "radv25+i386",
            Self::Radv22 => "radv22",
            Self::Lavapipe => "lavapipe",
        };
        let kept =
            env::vars().filter(|(name, _)| ["PATH", "VULKAN_DRIVERS_DIR"].contains(&&**name));
        let mut command = Command::new(crate::project_file("scripts/with-driver"));
        let output = command.args([name, "env", "-0"]).env_clear().envs(kept).output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{name} is missing; run scripts/test: {complaint}");
        let listing = String::from_utf8(output.stdout).unwrap();
        let variables = listing.split('\0').filter_map(|line| line.split_once('='));
        variables.map(|(name, value)| (name.into(), value.into())).collect()
    }
}

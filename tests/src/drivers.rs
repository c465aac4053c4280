//! The real drivers that need no GPU.

use std::{env, ffi::OsStr, process::Command};

use crate::project_file;
use vkwarm_protocol::launch::{Counts, MissReason};

/// A driver, as `scripts/with-driver` or `scripts/with-lab` offers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// AMD's compiler in Mesa 25, for navi21: the `binary` back end.
    Radv25,
    /// AMD's compiler in Mesa 25, for navi31.
    Radv25Navi31,
    /// AMD's compiler in Mesa 25, for navi21, in both its 64-bit and its 32-bit build.
    Radv25WithI386,
    /// AMD's compiler in Mesa 22: the `pipeline-cache` back end.
    Radv22,
    /// The software rasteriser: the `driver-cache` back end.
    Lavapipe,
    /// Today's RADV, on a shim that accepts submissions: the `binary` back end.
    LabRadv,
    /// Today's NVK, on such a shim: the `binary` back end.
    LabNvk,
    /// Today's software rasteriser.
    LabLavapipe,
}

impl Driver {
    /// Whether a launch beneath the validation layer missed only as that layer makes it on RADV: it
    /// drops the blend state from `vkGetPipelineKeyKHR`, and RADV's keys cover that state.
    pub fn validation_changes_keys(self, counts: &Counts) -> bool {
        self == Self::LabRadv && counts.miss_reasons.contains_key(&MissReason::KeyChanged)
    }

    /// The driver's name as an argument of `scripts/with-driver` or `scripts/with-lab`.
    fn name(self) -> &'static str {
        match self {
            Self::Radv25 => "radv25",
            Self::Radv25Navi31 => "radv25:navi31",
            Self::Radv25WithI386 => "radv25+i386",
            Self::Radv22 => "radv22",
            Self::Lavapipe | Self::LabLavapipe => "lavapipe",
            Self::LabRadv => "radv",
            Self::LabNvk => "nvk",
        }
    }

    /// Whether it is in the lab's root, where only a [`command`](Self::command) reaches it.
    pub fn is_in_lab(self) -> bool {
        matches!(self, Self::LabRadv | Self::LabNvk | Self::LabLavapipe)
    }

    /// A program that can reach it, given its [`variables`](Self::variables).
    pub fn command(self, program: impl AsRef<OsStr>) -> Command {
        if !self.is_in_lab() {
            return Command::new(program);
        }
        let mut command = Command::new(project_file("scripts/with-lab"));
        command.arg(self.name()).arg(program);
        command
    }

    /// The variables that select it, and `PATH`.
    pub fn variables(self) -> Vec<(String, String)> {
        let name = self.name();
        let kept: Vec<_> = env::vars()
            .filter(|(name, _)| ["PATH", "VULKAN_DRIVERS_DIR"].contains(&&**name))
            .collect();
        let script = if self.is_in_lab() { "scripts/with-lab" } else { "scripts/with-driver" };
        let mut command = Command::new(project_file(script));
        command.args([name, "env", "-0"]).env_clear().envs(kept.clone());
        let output = command.output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{name} is missing; run scripts/test: {complaint}");
        if self.is_in_lab() {
            // `with-lab` sets the driver's variables for each command, since they name files inside
            // the lab's root.
            // Lavapipe spends most of a test in LLVM's optimiser, unless that is off.
            let unoptimised = ("GALLIVM_PERF".into(), "nopt".into());
            return kept
                .into_iter()
                .chain((self == Self::LabLavapipe).then_some(unoptimised))
                .collect();
        }
        let listing = String::from_utf8(output.stdout).unwrap();
        let variables = listing.split('\0').filter_map(|line| line.split_once('='));
        variables.map(|(name, value)| (name.into(), value.into())).collect()
    }
}

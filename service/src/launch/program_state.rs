//! The state of a running program, read from the layer's reports, as far as a warm-up needs it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use vkwarm_cache_format::Stamp;
use vkwarm_coordinator::{driver::Choice, plan::Focus, workers::Width};
use vkwarm_protocol::launch::Launch;
use vkwarm_recipe::{Hash, Profile};
use vkwarm_store::history;

use crate::warm::WantedDriver;

/// The GPUs, profiles and generations of the program's Vulkan devices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProgramDevices {
    /// The stamp that the program sees on each of its GPUs, for each width that its processes have.
    gpus: BTreeMap<(Hash, Width), Stamp>,
    /// The profiles of its devices, by id.
    pub profiles: BTreeMap<Hash, Profile>,
    /// The profiles and generations that the plan puts first.
    pub focus: Focus,
}

impl ProgramDevices {
    /// The driver of each GPU that the program uses, or else of the one that it used last time.
    pub fn drivers(&self, choice: &Choice) -> Vec<WantedDriver> {
        if self.gpus.is_empty() {
            return vec![WantedDriver::LastUsed(choice.clone())];
        }
        let in_use = |(&(gpu, _), seen): (_, &Stamp)| WantedDriver::InUse {
            choice: choice.clone(),
            gpu,
            seen: seen.clone(),
        };
        self.gpus.iter().map(in_use).collect()
    }
}

/// Everything in the layer's reports that decides a warm-up's next pass.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProgramState {
    /// The devices to compile for.
    pub devices: ProgramDevices,
    /// How many pipelines the program has recorded in this launch.
    pub recorded: u64,
    /// The pipelines that the program runs unoptimised until they have a result.
    pub awaited: BTreeSet<Hash>,
}

/// Reads the program's present state from the reports in the folder `launch`.
pub fn read(launch: &Path) -> ProgramState {
    let (launch, mut devices) =
        (Launch::read(launch).unwrap_or_default(), ProgramDevices::default());
    for device in history::devices_in_use(&launch) {
        devices.profiles.insert(device.profile.id(), device.profile.clone());
        let seen = &device.variant.seen;
        devices
            .gpus
            .entry((device.device_uuid, Width::of(seen.pointer_width)))
            .or_insert_with(|| seen.clone());
        devices.focus.profiles.insert(device.profile.id());
        devices.focus.generations.insert(device.generation.id());
    }
    let live = launch.devices.values().filter(|device| !device.finished);
    let awaited = live.flat_map(|device| &device.awaited).copied().collect();
    ProgramState { devices, recorded: launch.counts().recorded, awaited }
}

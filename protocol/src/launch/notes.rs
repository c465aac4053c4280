//! What the layer leaves in a cache about a program's device, for later runs of the workers.
//!
//! There is one note of each sort for a profile on a GPU. Each launch replaces that of the launch
//! before.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use vkwarm_cache_format::{Record, Result, Snapshot, Stamp, Usage, Variant};
use vkwarm_recipe::Hash;

/// The most entries in [`KeyMismatches::samples`].
pub const MAX_KEY_SAMPLES: usize = 32;

/// A note about the devices that a program made from one profile, on one GPU and driver.
pub trait DeviceNote: Serialize + DeserializeOwned {
    /// The word in the note's name that tells this sort of note from the others.
    const SORT: &str;

    /// The record that stores it.
    fn record(&self, profile: Hash, gpu: &Stamp) -> Record {
        Record::Note { key: name(Self::SORT, profile, gpu), value: serde_json::to_vec(self).ok() }
    }

    /// The note, if a launch has left one.
    fn read(snapshot: &Snapshot, profile: Hash, gpu: &Stamp) -> Result<Option<Self>> {
        let bytes = snapshot.note(&name(Self::SORT, profile, gpu))?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }
}

/// The name of a note. The GPU's vendor and cache UUID are left out, as a program's driver options
/// can change them.
fn name(sort: &str, profile: Hash, gpu: &Stamp) -> String {
    let gpu = Hash::of_value(&(gpu.device, gpu.driver_version, gpu.pointer_width));
    format!("{}{sort}/{profile}/{gpu}", Record::LAYER_NOTES)
}

/// A note that the program has recorded pipelines on a device of this profile and GPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeenDevice {
    /// The variant that the device had.
    pub variant: Variant,
}

impl DeviceNote for SeenDevice {
    const SORT: &str = "device";
}

/// A note that the program's device gave other pipeline keys than some results of its variant have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeyMismatches {
    /// The id of the device's variant.
    pub variant: Hash,
    /// The first such pipelines, each with the device's key.
    pub samples: Vec<(Hash, Vec<u8>)>,
}

impl DeviceNote for KeyMismatches {
    const SORT: &str = "keys";
}

/// Whether the program has created the pipeline with this `usage` on `gpu`, as far as the cache
/// tells: it was created under a profile that has run there.
pub fn was_accepted(snapshot: &Snapshot, usage: &Usage, gpu: &Stamp) -> bool {
    let has_run = |&profile: &Hash| matches!(SeenDevice::read(snapshot, profile, gpu), Ok(Some(_)));
    usage.source == vkwarm_cache_format::Source::Recorded
        && usage.uses > 0
        && usage.profiles.iter().any(has_run)
}

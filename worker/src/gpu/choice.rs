//! Chooses the GPU that `--device` names, or the most capable one.

use ash::vk::PhysicalDeviceType as Class;
use vkwarm_protocol::worker::{Gpu, Refusal};

/// The kinds of GPU, the most capable first.
const PREFERENCE: [Class; 5] =
    [Class::DISCRETE_GPU, Class::INTEGRATED_GPU, Class::VIRTUAL_GPU, Class::OTHER, Class::CPU];

/// The index of the GPU that `wanted` names by index, UUID or part of its name. If several match,
/// or nothing is wanted, it is the first GPU of the most capable kind.
pub fn choose(gpus: &[(Gpu, Class)], wanted: Option<&str>) -> Result<usize, Refusal> {
    let wanted = wanted.unwrap_or_default();
    // A number that is too large to be an index is taken as part of a name, as in "4090".
    if let Some(index) = wanted.parse().ok().filter(|index| *index < gpus.len()) {
        return Ok(index);
    }
    let lower = wanted.to_lowercase();
    let is_small_number = wanted.parse::<u8>().is_ok_and(|number| number < 100);
    let uuid = lower.trim_start_matches("gpu-").replace('-', "").parse().ok();
    let fits = |gpu: &Gpu| Some(gpu.uuid) == uuid || gpu.name.to_lowercase().contains(&lower);
    let rank = |class| PREFERENCE.iter().position(|it| *it == class).unwrap_or(PREFERENCE.len());
    let fitting = (0..gpus.len()).filter(|index| !is_small_number && fits(&gpus[*index].0));
    fitting.min_by_key(|index| rank(gpus[*index].1)).ok_or_else(|| {
        let list =
            gpus.iter().enumerate().map(|(index, (gpu, _))| format!("{index}: {}", gpu.name));
        let list = list.collect::<Vec<_>>().join(", ");
        Refusal::NotOffered(format!("no GPU matches {wanted:?}; this machine has {list}"))
    })
}

#[cfg(test)]
mod tests {
    use vkwarm_recipe::Hash;

    use super::*;

    fn chosen(wanted: Option<&str>) -> Result<usize, Refusal> {
        let gpu = |name: &str, byte, class| {
            let (name, driver) = (name.into(), String::new());
            (Gpu { name, uuid: Hash([byte; 16]), driver, api_version: 0 }, class)
        };
        let gpus = [
            gpu("llvmpipe", 0x00, Class::CPU),
            gpu("AMD Radeon 780M", 0xab, Class::INTEGRATED_GPU),
            gpu("AMD Radeon RX 7900", 0x22, Class::DISCRETE_GPU),
        ];
        choose(&gpus, wanted)
    }

    #[test]
    fn the_most_capable_gpu_is_the_default() {
        assert_eq!(chosen(None), Ok(2));
        assert_eq!(chosen(Some("radeon")), Ok(2));
    }

    #[test]
    fn a_gpu_is_named_by_index_name_or_uuid() {
        let uuid = "GPU-ABABABAB-abab-abab-abab-abababababab";
        for (wanted, index) in [("0", 0), ("LLVM", 0), ("780", 1), (uuid, 1)] {
            assert_eq!(chosen(Some(wanted)), Ok(index), "{wanted}");
        }
    }

    #[test]
    fn a_wrong_name_or_index_gets_the_list() {
        for wanted in ["nvidia", "7"] {
            let Err(Refusal::NotOffered(message)) = chosen(Some(wanted)) else {
                panic!("{wanted}")
            };
            assert!(message.contains("1: AMD Radeon 780M"), "{message}");
        }
    }
}

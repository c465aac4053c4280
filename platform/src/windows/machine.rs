//! The machine's power supply, and its GPUs as the registry describes them.
#![allow(unsafe_code)]

use std::path::{Component, Path, PathBuf, Prefix};

use windows_registry::{Key, LOCAL_MACHINE};
use windows_sys::Win32::System::Power::{GetSystemPowerStatus, SYSTEM_POWER_STATUS};

pub use super::cpu_load::runnable_threads;
use super::library;

/// Files whose text changes at every boot. Windows has none: see [`gpu_facts`].
pub const BOOT_FACT_FILES: &[&str] = &[];
/// Files whose text changes with the kernel. Windows has none: see [`gpu_facts`].
pub const KERNEL_VERSION_FILES: &[&str] = &[];
/// A folder whose entries change when a GPU is plugged in. Windows has none: see [`gpu_facts`].
pub const GPU_DEVICE_FOLDER: &str = "";

/// The key that has a subkey for each display adapter that was ever installed.
const ADAPTERS: &str =
    r"SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}";
/// The key whose values lead to the adapters that are present.
const PRESENT_ADAPTERS: &str = r"HARDWARE\DEVICEMAP\VIDEO";
/// The key whose values are named after the manifests of drivers that belong to no adapter.
const OTHER_DRIVERS: &str = r"SOFTWARE\Khronos\Vulkan\Drivers";

/// Texts that change with the GPUs and their drivers, on a system that has no files for that.
pub fn gpu_facts() -> Vec<String> {
    let mut facts = Vec::new();
    for adapter in adapters() {
        facts.extend(
            ["MatchingDeviceId", "DriverVersion"].iter().flat_map(|it| adapter.get_string(it)),
        );
    }
    if let Ok(present) = LOCAL_MACHINE.open(PRESENT_ADAPTERS) {
        facts.extend(
            present.values().into_iter().flatten().flat_map(|(_, it)| String::try_from(it)),
        );
    }
    facts.sort();
    facts.dedup();
    facts
}

/// The manifests of the Vulkan drivers that are registered in another way than by their folder.
pub fn registered_driver_manifests() -> Vec<PathBuf> {
    const NAME: &str = "VulkanDriverName";
    let of_adapter =
        |it: Key| it.get_multi_string(NAME).or_else(|_| it.get_string(NAME).map(|one| vec![one]));
    let mut paths = Vec::from_iter(adapters().into_iter().flat_map(of_adapter).flatten());
    if let Ok(others) = LOCAL_MACHINE.open(OTHER_DRIVERS) {
        paths.extend(others.values().into_iter().flatten().map(|(path, _)| path));
    }
    paths.into_iter().filter(|path| !path.is_empty()).map(PathBuf::from).collect()
}

fn adapters() -> Vec<Key> {
    let Ok(class) = LOCAL_MACHINE.open(ADAPTERS) else { return Vec::new() };
    class.keys().into_iter().flatten().flat_map(|name| class.open(name)).collect()
}

/// Whether `path` names a device or a pipe, rather than stored data.
pub fn is_virtual_path(path: &Path) -> bool {
    matches!(path.components().next(), Some(Component::Prefix(it)) if matches!(it.kind(), Prefix::DeviceNS(_)))
}

/// Whether the machine's own battery is draining, with no charger plugged in.
pub fn is_on_battery(_root: &Path) -> bool {
    let mut status = SYSTEM_POWER_STATUS::default();
    // SAFETY: the struct outlives the call.
    unsafe { GetSystemPowerStatus(&mut status) != 0 && status.ACLineStatus == 0 }
}

/// `None`: Windows has no Flatpak.
pub fn container_runtime(_root: &Path) -> Option<String> {
    None
}

/// Whether Wine stands in for Windows.
pub fn is_wine() -> bool {
    library::function("ntdll.dll", c"wine_get_version").is_some()
}

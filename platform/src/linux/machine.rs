//! The kernel's files that describe the machine.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// Files whose text changes at every boot, and with the GPU's kernel driver. Some may not exist.
pub const BOOT_FACT_FILES: &[&str] =
    &["/proc/sys/kernel/random/boot_id", "/proc/driver/nvidia/version"];
/// Files whose text changes with the kernel or the GPU's kernel driver, but not at a mere boot.
pub const KERNEL_VERSION_FILES: &[&str] =
    &["/proc/sys/kernel/osrelease", "/proc/driver/nvidia/version"];
/// A folder whose entries change when a GPU is plugged in, and at every boot.
pub const GPU_DEVICE_FOLDER: &str = "/dev/dri";

/// Texts that change with the GPUs and their drivers, on a system that has no files for that.
pub fn gpu_facts() -> Vec<String> {
    Vec::new()
}

/// The manifests of the Vulkan drivers that are registered in another way than by their folder.
pub fn registered_driver_manifests() -> Vec<PathBuf> {
    Vec::new()
}

/// Whether `path` names a device or a file that the kernel makes up, rather than stored data.
pub fn is_virtual_path(path: &Path) -> bool {
    ["/dev", "/proc", "/sys"].iter().any(|top| path.starts_with(top))
}

/// How many threads of the whole machine run or wait for a CPU right now, this one included.
pub fn runnable_threads() -> Option<usize> {
    let load = fs::read_to_string("/proc/loadavg").ok()?;
    load.split(' ').nth(3)?.split_once('/')?.0.parse().ok()
}

/// Whether the machine's own battery is draining, with no charger plugged in. `root` is the root
/// of the file system, or a folder that stands for it in a test.
pub fn is_on_battery(root: &Path) -> bool {
    let supplies = fs::read_dir(root.join("sys/class/power_supply")).into_iter().flatten();
    let (mut draining, mut plugged_in) = (false, false);
    for supply in supplies.flatten() {
        let says = |name: &str, word: &str| {
            fs::read_to_string(supply.path().join(name)).is_ok_and(|text| text.trim() == word)
        };
        // Mice and game pads list their batteries here too.
        if !says("scope", "Device") {
            draining |= says("status", "Discharging");
            plugged_in |= says("online", "1") && !says("type", "Battery");
        }
    }
    draining && !plugged_in
}

/// The line that names the Flatpak runtime which this process runs in, if it runs in one. `root` is
/// as for [`is_on_battery`].
pub fn container_runtime(root: &Path) -> Option<String> {
    let info = fs::read_to_string(root.join(".flatpak-info")).ok()?;
    info.lines().find(|line| line.starts_with("runtime=")).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_thread_that_asks_is_runnable() {
        assert!(runnable_threads().unwrap() >= 1);
    }

    #[test]
    fn the_runtime_is_its_whole_line_which_stored_installations_have_hashed() {
        let root = tempfile::tempdir().unwrap();
        assert_eq!(container_runtime(root.path()), None);
        fs::write(root.path().join(".flatpak-info"), "[Application]\nruntime=a/24.08\n").unwrap();
        assert_eq!(container_runtime(root.path()).as_deref(), Some("runtime=a/24.08"));
    }
}

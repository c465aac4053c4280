//! The state of the machine: its power supply, its load, its kernel and its GPUs.

#[cfg(windows)]
pub use crate::system::machine::is_wine;
pub use crate::system::machine::{
    BOOT_FACT_FILES, GPU_DEVICE_FOLDER, KERNEL_VERSION_FILES, container_runtime, gpu_facts,
    is_on_battery, is_virtual_path, registered_driver_manifests, runnable_threads,
};

//! The state of the machine: its power supply, its load, its kernel and its GPUs.

pub use crate::system::machine::{
    BOOT_FACT_FILES, GPU_DEVICE_FOLDER, KERNEL_VERSION_FILES, container_runtime, is_on_battery,
    is_virtual_path, runnable_threads,
};

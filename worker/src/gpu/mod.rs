//! Loads the driver, chooses a GPU and makes a device on it.

mod choice;
mod device;
pub mod executables;
mod instance;

pub use device::Device;

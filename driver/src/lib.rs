//! Stores and loads one pipeline on a Vulkan driver.

pub mod device;

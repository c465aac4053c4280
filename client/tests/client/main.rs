//! The API as engines use it, on real drivers whose own disk caches are off.
//!
//! The Vulkan calls are sound for one reason: the create-infos are valid, every handle is a live
//! one of the same device, and a session is dropped before its device.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod c;
mod engine;
mod examples;
mod lifetime;
mod sessions;

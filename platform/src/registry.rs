//! Windows' registry, in which the Vulkan loader finds layers and a login finds programs to start. On
//! a system without one, no path names a value.
//!
//! A value's path is that of its key, two backslashes and its name, as in
//! `HKEY_CURRENT_USER\Software\Valve\Steam\\SteamPath`.

pub use crate::system::registry::{Value, is_layer_hidden, layer_path, login_entry};
pub use crate::types::RegistryData;

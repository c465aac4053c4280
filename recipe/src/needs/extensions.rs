//! What vk.xml says of extensions: their dependencies, promotions and commands.

use super::{
    generated_commands::COMMANDS,
    generated_extensions::{EXTENSIONS, PROMOTIONS},
};

/// A Vulkan extension.
#[derive(Debug)]
pub struct Extension {
    /// Its name.
    pub name: &'static str,
    /// Whether an instance enables it, not a device.
    pub is_instance: bool,
    /// What it depends on, written as a need.
    pub depends: Option<&'static str>,
}

/// The extension with this name, if it is known.
pub fn extension(name: &str) -> Option<&'static Extension> {
    EXTENSIONS.binary_search_by_key(&name, |it| it.name).ok().map(|index| &EXTENSIONS[index])
}

/// Each promoted extension, with the extension or version that it was promoted to.
pub fn promotions() -> impl Iterator<Item = (&'static str, &'static str)> {
    PROMOTIONS.iter().copied()
}

/// Each command that Vulkan 1.0 lacks, in order of name, with the need that provides it.
pub fn commands() -> impl Iterator<Item = (&'static str, &'static str)> {
    COMMANDS.iter().copied()
}

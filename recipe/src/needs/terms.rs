//! How a need is written, and what device extensions need in their turn.

use super::{
    generated_commands::COMMANDS,
    generated_extensions::{EXTENSIONS, PROMOTIONS},
};

/// The ways to meet `need`. Each lists names that a device must all have.
pub fn alternatives(need: &str) -> impl Iterator<Item = impl Iterator<Item = &str> + Clone> {
    need.split(" or ").map(|alternative| alternative.split(" and "))
}

/// Whether a device meets `need`, given which names it `has`.
pub fn is_met(need: &str, has: impl Fn(&str) -> bool) -> bool {
    alternatives(need).any(|mut names| names.all(&has))
}

/// The Vulkan version that a name such as `VK_VERSION_1_3` stands for.
pub fn version(name: &str) -> Option<u32> {
    let minor = name.strip_prefix("VK_VERSION_1_")?.parse::<u8>().ok()?;
    Some(ash::vk::make_api_version(0, 1, minor.into(), 0))
}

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

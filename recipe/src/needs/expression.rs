//! The text of a need: its alternatives, and whether a device meets them.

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

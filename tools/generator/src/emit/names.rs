//! The Rust names of Vulkan's types and members.

/// A type's Rust name: its Vulkan name without the prefix.
pub fn type_name(vulkan: &str) -> &str {
    vulkan.strip_prefix("Vk").unwrap_or(vulkan)
}

/// A member's or parameter's Rust name, as ash spells it.
pub fn field_name(vulkan: &str) -> String {
    if vulkan == "type" { "ty".into() } else { heck::AsSnakeCase(vulkan).to_string() }
}

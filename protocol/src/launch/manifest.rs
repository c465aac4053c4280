//! How the Vulkan loader finds the layer.

use super::variable;

/// The name of the 64-bit layer.
pub const LAYER_NAME: &str = "VK_LAYER_VKWARM_precompile";
/// The file name of the layer's library.
pub const LAYER_LIBRARY: &str =
    if cfg!(windows) { "vkwarm_layer.dll" } else { "libvkwarm_layer.so" };

/// The file name of the layer's manifest.
pub const MANIFEST_NAME: &str = "vkwarm.json";
/// Whether the layer may be loaded into a program before it is known to be covered. On Windows
/// anti-cheat systems react to a library's being loaded, before its code can decide anything.
pub const MAY_LOAD_IN_ALL_PROGRAMS: bool = !cfg!(windows);
/// Why the loader cannot find the layer in an administrator's program on Windows, and what helps.
pub const HIDDEN_FROM_ADMINISTRATOR: &str = "the Vulkan loader ignores its variables in a program \
    that runs as administrator; start it as a plain user, or run `vkwarm setup` once as administrator";

/// The name of the layer for programs whose pointers have `pointer_width` bits. The loader
/// keeps one layer of each name, so the two builds cannot share one.
pub fn layer_name(pointer_width: u8) -> &'static str {
    if pointer_width == 32 { "VK_LAYER_VKWARM_precompile_32" } else { LAYER_NAME }
}

/// The JSON manifest of the layer at `library`: an absolute path, or one that starts with `./`
/// or `../` and leads there from the manifest's folder.
///
/// In an `implicit_layer.d` folder the layer is loaded where [`variable::ENABLE`] is 1. In an
/// `explicit_layer.d` folder it is loaded where it is asked for by name.
pub fn manifest(library: &str, pointer_width: u8) -> String {
    let mut manifest = description(library, pointer_width);
    manifest["layer"]["enable_environment"] = serde_json::json!({ variable::ENABLE: "1" });
    format!("{manifest:#}\n")
}

/// As [`manifest`], for an implicit layer that is loaded into every program.
pub fn manifest_for_all_programs(library: &str, pointer_width: u8) -> String {
    format!("{:#}\n", description(library, pointer_width))
}

fn description(library: &str, pointer_width: u8) -> serde_json::Value {
    serde_json::json!({
        "file_format_version": "1.2.1",
        "layer": {
            "name": layer_name(pointer_width),
            "type": "GLOBAL",
            "library_path": library,
            "library_arch": pointer_width.to_string(),
            "api_version": "1.4.366",
            "implementation_version": "1",
            "description": "vkwarm: records pipelines and serves precompiled ones",
            "disable_environment": { variable::DISABLE: "1" },
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_path_stays_text_in_the_manifest() {
        let path = "/a \"b\"\\c/libvkwarm_layer.so";
        let parsed: serde_json::Value = serde_json::from_str(&manifest(path, 32)).unwrap();
        assert_eq!(parsed["layer"]["library_path"], path);
        assert_eq!(parsed["layer"]["name"], "VK_LAYER_VKWARM_precompile_32");
        assert_eq!(parsed["layer"]["disable_environment"]["VKWARM_DISABLE"], "1");
    }
}

//! How the loader finds a layer.

use std::{env, fs, io, path::Path};

/// Writes the manifest `PREFIX.json` in `folder`, for the layer whose entry points are
/// `PREFIX_for_instance` and `PREFIX_for_device`.
pub fn install(folder: &Path, prefix: &str, name: &str, description: &str) -> io::Result<()> {
    const LIBRARY: &str = "libvkwarm_test_layers.so";
    // Cargo builds a dependency beside the tests, which is one folder below the programs.
    let this = env::current_exe()?;
    let places = [this.with_file_name("deps").join(LIBRARY), this.with_file_name(LIBRARY)];
    let library = places.into_iter().find(|path| path.exists()).ok_or_else(|| {
        io::Error::new(io::ErrorKind::NotFound, format!("{LIBRARY} is not beside {this:?}"))
    })?;
    let manifest = serde_json::json!({
        "file_format_version": "1.1.0",
        "layer": {
            "name": name,
            "type": "GLOBAL",
            "library_path": library,
            "api_version": "1.4.305",
            "implementation_version": "1",
            "description": description,
            "functions": {
                "vkGetInstanceProcAddr": format!("{prefix}_for_instance"),
                "vkGetDeviceProcAddr": format!("{prefix}_for_device"),
            },
        },
    });
    fs::create_dir_all(folder)?;
    fs::write(folder.join(format!("{prefix}.json")), manifest.to_string())
}

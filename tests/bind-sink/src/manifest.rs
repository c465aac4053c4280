//! How the loader finds the layer.

use std::{env, fs, io, path::Path};

/// The name by which a program enables the layer. It must come last.
pub const NAME: &str = "VK_LAYER_VKWARM_bind_sink";

/// Puts the layer's manifest in `folder`, which `VK_ADD_LAYER_PATH` must then name.
pub fn install(folder: &Path) -> io::Result<()> {
    const LIBRARY: &str = "libvkwarm_bind_sink.so";
    // Cargo builds a dependency beside the tests, which is one folder below the programs.
    let this = env::current_exe()?;
    let places = [this.with_file_name("deps").join(LIBRARY), this.with_file_name(LIBRARY)];
    let library = places.into_iter().find(|path| path.exists()).ok_or_else(|| {
        io::Error::new(io::ErrorKind::NotFound, format!("{LIBRARY} is not beside {this:?}"))
    })?;
    let manifest = serde_json::json!({
        "file_format_version": "1.1.0",
        "layer": {
            "name": NAME,
            "type": "GLOBAL",
            "library_path": library,
            "api_version": "1.4.305",
            "implementation_version": "1",
            "description": "takes binds that a null device cannot",
            "functions": {
                "vkGetInstanceProcAddr": "instance_function",
                "vkGetDeviceProcAddr": "device_function",
            },
        },
    });
    fs::create_dir_all(folder)?;
    fs::write(folder.join("bind_sink.json"), manifest.to_string())
}

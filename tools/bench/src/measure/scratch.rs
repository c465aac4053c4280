//! Empty folders for one contender's files and its driver's disk cache.

use std::{
    env,
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;
use vkwarm_protocol::launch::{self, LAYER_LIBRARY};
use walkdir::WalkDir;

pub struct Scratch {
    root: TempDir,
    pub has_driver_cache: bool,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let scratch = Self { root: TempDir::with_prefix("vkwarm-bench")?, has_driver_cache: true };
        // NVIDIA's driver caches nothing in a folder that does not exist.
        fs::create_dir(scratch.driver_cache())?;
        Ok(scratch)
    }

    pub fn cache(&self) -> PathBuf {
        self.path("cache.vkw")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// A command for `program` that keeps vkwarm's home and the driver's disk cache in these
    /// folders.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        let (disabled, enabled) =
            if self.has_driver_cache { ("false", "1") } else { ("true", "0") };
        command
            .env("VKWARM_HOME", self.path("home"))
            .env("MESA_SHADER_CACHE_DIR", self.driver_cache())
            .env("MESA_SHADER_CACHE_DISABLE", disabled)
            .env("__GL_SHADER_DISK_CACHE_PATH", self.driver_cache())
            .env("__GL_SHADER_DISK_CACHE", enabled)
            .env("VK_LOADER_LAYERS_DISABLE", "~implicit~");
        command
    }

    /// Such a command for the `vkwarm` beside this executable.
    pub fn vkwarm(&self) -> io::Result<Command> {
        Ok(self.command(&env::current_exe()?.with_file_name("vkwarm")))
    }

    /// The bytes in those files of the driver's cache whose names are `wanted`.
    pub fn driver_cache_size(&self, wanted: impl Fn(&OsStr) -> bool) -> io::Result<u64> {
        let mut size = 0;
        for entry in WalkDir::new(self.driver_cache()) {
            let entry = entry?;
            if entry.file_type().is_file() && wanted(entry.file_name()) {
                size += entry.metadata()?.len();
            }
        }
        Ok(size)
    }

    fn driver_cache(&self) -> PathBuf {
        self.path("driver")
    }
}

/// Puts a manifest in `folder` for the layer that is in the folder `programs`.
pub fn install_layer(programs: &Path, folder: &Path) -> io::Result<()> {
    let library = programs.join(LAYER_LIBRARY);
    fs::create_dir_all(folder)?;
    fs::write(
        folder.join("layer.json"),
        launch::manifest(&library.to_string_lossy(), usize::BITS as u8),
    )
}

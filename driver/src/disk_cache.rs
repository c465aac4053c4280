//! The drivers' own disk caches: where they are, and the environment variables that control them.
//!
//! These variables are set before a driver is loaded, so each function covers Mesa and NVIDIA both.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use vkwarm_recipe::Hash;

/// The beginnings of the names of all the variables that place or configure a disk cache.
pub const VARIABLE_PREFIXES: [&str; 4] =
    ["MESA_SHADER_CACHE_", "MESA_GLSL_CACHE_", "MESA_DISK_CACHE_", "__GL_SHADER_DISK_CACHE"];

/// The variables, with their values, that turn the disk caches off.
pub const DISABLING_VARIABLES: [(&str, &str); 2] =
    [("MESA_SHADER_CACHE_DISABLE", "true"), ("__GL_SHADER_DISK_CACHE", "0")];

/// The variables, beside those that place it, that decide which disk cache a driver uses.
const DISK_CACHE_SWITCHES: [&str; 7] = [
    "MESA_DISK_CACHE_DATABASE",
    "MESA_DISK_CACHE_MULTI_FILE",
    "MESA_DISK_CACHE_SINGLE_FILE",
    "MESA_GLSL_CACHE_DISABLE",
    "MESA_SHADER_CACHE_DISABLE",
    "__GL_SHADER_DISK_CACHE",
    "__GL_SHADER_DISK_CACHE_APP_NAME",
];

/// The subfolders in which Mesa keeps each of its cache formats.
const MESA_SUBFOLDERS: [&str; 3] =
    ["mesa_shader_cache", "mesa_shader_cache_db", "mesa_shader_cache_sf"];

/// The variables, with their values, that put the disk caches in a temporary `folder`.
///
/// Mesa gets its single-file format, because its other formats spend a fifth of a run on file
/// operations. That format has no size limit, so the folder must not outlast its worker.
pub fn private_variables(folder: &Path) -> [(&'static str, OsString); 3] {
    [
        ("MESA_SHADER_CACHE_DIR", folder.into()),
        ("MESA_DISK_CACHE_SINGLE_FILE", "1".into()),
        ("__GL_SHADER_DISK_CACHE_PATH", folder.into()),
    ]
}

/// The folders in which drivers keep their disk caches. `variable` looks up an environment variable.
pub fn folders(variable: impl Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
    let Roots { cache_home, mesa, nvidia } = Roots::find(variable);
    let nvidia = nvidia.or_else(|| Some(cache_home?.join("nvidia")));
    mesa.iter().flat_map(|root| MESA_SUBFOLDERS.map(|name| root.join(name))).chain(nvidia).collect()
}

/// A hash of the disk caches' folders and formats. It tells two caches apart in a variant, without
/// storing a path of the user's. `variable` looks up an environment variable.
pub(crate) fn identity(variable: impl Fn(&str) -> Option<OsString>) -> Hash {
    let Roots { cache_home, mesa, nvidia } = Roots::find(&variable);
    let folders = [mesa, nvidia.or(cache_home)]
        .map(|folder| folder.map(|folder| folder.components().collect::<PathBuf>().into()));
    let all = folders.into_iter().chain(DISK_CACHE_SWITCHES.map(&variable));
    let all: Vec<_> = all.map(|value| value.map(OsString::into_encoded_bytes)).collect();
    Hash::of_value(&all)
}

/// The folders beneath which the disk caches lie.
struct Roots {
    /// The user's XDG cache folder.
    cache_home: Option<PathBuf>,
    /// The folder that Mesa's variables name, or else `cache_home`.
    mesa: Option<PathBuf>,
    /// The folder that NVIDIA's variable names. `None` if that variable is not set.
    nvidia: Option<PathBuf>,
}

impl Roots {
    fn find(variable: impl Fn(&str) -> Option<OsString>) -> Self {
        let path = |name| variable(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let cache_home = path("XDG_CACHE_HOME").or_else(|| Some(path("HOME")?.join(".cache")));
        let mesa =
            path("MESA_SHADER_CACHE_DIR").or(path("MESA_GLSL_CACHE_DIR")).or(cache_home.clone());
        Self { cache_home, mesa, nvidia: path("__GL_SHADER_DISK_CACHE_PATH") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache(variables: &[(&str, &str)]) -> Hash {
        identity(|name| Some(variables.iter().find(|(known, _)| *known == name)?.1.into()))
    }

    #[test]
    fn a_disk_cache_is_named_by_its_folder_and_format() {
        let home = ("HOME", "/home/a");
        let usual = cache(&[home]);
        assert_eq!(usual, cache(&[("HOME", "/other"), ("XDG_CACHE_HOME", "/home/a/.cache/")]));
        assert_ne!(usual, cache(&[("HOME", "/home/b")]));
        assert_ne!(usual, cache(&[home, ("MESA_SHADER_CACHE_DIR", "/games/1")]));
        assert_ne!(usual, cache(&[home, ("MESA_DISK_CACHE_SINGLE_FILE", "1")]));
    }

    #[test]
    fn each_driver_has_its_own_folder_or_one_in_the_cache_home() {
        let found = folders(|name| match name {
            "HOME" => Some("/home".into()),
            "MESA_SHADER_CACHE_DIR" => Some("/theirs".into()),
            _ => None,
        });
        assert_eq!(found[0], Path::new("/theirs/mesa_shader_cache"));
        assert_eq!(found[3], Path::new("/home/.cache/nvidia"));
    }
}

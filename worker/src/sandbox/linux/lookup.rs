//! Lists the paths in an environment variable, and the entries of a folder.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

/// Looks up an environment variable.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// The entries of a variable that is a list of paths.
pub fn paths(environment: Variables, name: &str) -> Vec<PathBuf> {
    let list = environment(name).unwrap_or_default();
    env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect()
}

/// The entries of `folder` whose names are `wanted`.
pub fn entries(folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    all.filter(|entry| wanted(&entry.file_name().to_string_lossy())).map(|e| e.path()).collect()
}

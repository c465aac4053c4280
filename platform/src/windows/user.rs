//! The user whom this process runs as.

use std::{
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use super::token;
pub use super::token::is_elevated;

/// The environment variable that names the user's home folder.
pub const HOME_VARIABLE: &str = "USERPROFILE";

/// Text that differs between the users of this machine, and can be part of a file name.
pub fn id() -> String {
    token::user_of(std::process::id()).unwrap_or_default()
}

/// Creates `folder` and its parents, where they are missing. They take the rights of the folder
/// above, which in a user's profile are that user's alone. It fails with `PermissionDenied` if the
/// folder is a link.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::symlink_metadata(folder)?
        .is_dir()
        .then_some(())
        .ok_or(io::ErrorKind::PermissionDenied.into())
}

/// The folders for this user's temporary files, the best first. `variable` looks up an environment
/// variable.
pub fn temporary_folders(variable: impl Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
    variable("LOCALAPPDATA").map(|local| Path::new(&local).join("Temp")).into_iter().collect()
}

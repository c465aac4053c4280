//! The effective user, and Unix permission bits.

use std::{
    fs::{self, DirBuilder},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::Path,
};

use rustix::process::geteuid;

/// The environment variable that names the user's home folder.
pub const HOME_VARIABLE: &str = "HOME";

/// `false`: only Windows gives one user's processes two levels of rights.
pub fn is_elevated() -> bool {
    false
}

/// Text that differs between the users of this machine, and can be part of a file name.
pub fn id() -> String {
    geteuid().as_raw().to_string()
}

/// Creates `folder` and its parents for this user alone, where they are missing. It fails with
/// `PermissionDenied` if the folder is a link, is another user's, or can be written to by others.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let metadata = fs::symlink_metadata(folder)?;
    let is_ours = metadata.uid() == geteuid().as_raw();
    if !metadata.is_dir() || !is_ours || metadata.mode() & 0o022 != 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    Ok(())
}

/// The folders for this user's temporary files, the best first. `variable` looks up an environment
/// variable.
pub fn temporary_folders(
    variable: impl Fn(&str) -> Option<std::ffi::OsString>,
) -> Vec<std::path::PathBuf> {
    let named = ["XDG_RUNTIME_DIR", "TMPDIR"].into_iter().filter_map(variable);
    named.map(Into::into).chain(["/tmp".into()]).collect()
}

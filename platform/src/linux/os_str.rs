//! On Linux, any bytes are a string of the system.

use std::{
    borrow::Cow,
    ffi::{CStr, OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::PathBuf,
};

/// What stands between the entries of a list of paths, such as `PATH`.
pub const LIST_SEPARATOR: &str = ":";

/// The string that has these bytes. It is a copy only on a system that has to convert them.
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, OsStr> {
    OsStr::from_bytes(bytes).into()
}

/// The string that has these bytes.
pub fn from_vec(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

/// The path that a C string names.
pub fn path_from_c(text: &CStr) -> PathBuf {
    OsStr::from_bytes(text.to_bytes()).into()
}

/// Whether two names are those of the same environment variable.
pub fn is_same_variable(one: &OsStr, other: &OsStr) -> bool {
    one == other
}

/// Whether the system takes a file's `name` for a device, or drops its last character.
pub fn is_reserved_file_name(_name: &str) -> bool {
    false
}

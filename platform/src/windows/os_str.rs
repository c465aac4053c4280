//! On Windows, a string of the system is UTF-16. Bytes are taken as UTF-8, and any that are not
//! become U+FFFD.

use std::{
    borrow::Cow,
    ffi::{CStr, OsStr, OsString},
    os::windows::ffi::{OsStrExt, OsStringExt},
    path::PathBuf,
};

/// What stands between the entries of a list of paths, such as `PATH`.
pub const LIST_SEPARATOR: &str = ";";

/// The string that has these bytes. It is a copy only on a system that has to convert them.
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, OsStr> {
    match String::from_utf8_lossy(bytes) {
        Cow::Borrowed(text) => OsStr::new(text).into(),
        Cow::Owned(text) => OsString::from(text).into(),
    }
}

/// The string that has these bytes.
pub fn from_vec(bytes: Vec<u8>) -> OsString {
    from_bytes(&bytes).into_owned()
}

/// The path that a C string names.
pub fn path_from_c(text: &CStr) -> PathBuf {
    from_bytes(text.to_bytes()).into_owned().into()
}

/// Whether two names are those of the same environment variable.
pub fn is_same_variable(one: &OsStr, other: &OsStr) -> bool {
    one.eq_ignore_ascii_case(other)
}

/// Whether the system takes a file's `name` for a device, or drops its last character.
pub fn is_reserved_file_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).to_ascii_uppercase();
    let is_port = matches!(
        stem.as_bytes(),
        [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']
    );
    is_port || ["CON", "PRN", "AUX", "NUL"].contains(&&*stem) || name.ends_with(['.', ' '])
}

/// `text` as UTF-16 with a final zero.
pub(super) fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The UTF-16 `text`, up to any zero.
pub(super) fn from_wide(text: &[u16]) -> OsString {
    OsString::from_wide(text.split(|&unit| unit == 0).next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_devices_name_is_reserved_in_any_case_and_with_any_extension() {
        assert!(
            ["NUL", "con.exe", "Com1", "lpt9.a.b", "game."].map(is_reserved_file_name) == [true; 5]
        );
        assert!(["null", "com10", "a.nul", "console.exe"].map(is_reserved_file_name) == [false; 4]);
    }
}

//! Who may use a file or a folder.
#![allow(unsafe_code)]

use std::{io, path::Path};

use windows_sys::Win32::{
    Foundation::{ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED},
    Security::{
        DACL_SECURITY_INFORMATION, LABEL_SECURITY_INFORMATION, PROTECTED_DACL_SECURITY_INFORMATION,
        SetFileSecurityW,
    },
};

use super::{
    handle::{check, has_code},
    os_str::wide,
    security_descriptor::SecurityDescriptor,
    token,
};

/// Leaves the file at `path` to this user and the system, whatever its folder allows.
pub fn make_private(path: &Path) -> io::Result<()> {
    let user = token::user_of(std::process::id())?;
    let list = format!("D:P(A;OICI;FA;;;{user})(A;OICI;FA;;;SY)");
    set(path, DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION, &list)
}

/// Lets processes of low integrity make files in `folder`, which must be this user's.
pub fn allow_writing(folder: &Path) -> io::Result<()> {
    // A label takes the right `WRITE_OWNER`, which the usual rights on a second drive lack.
    make_private(folder)?;
    set(folder, LABEL_SECURITY_INFORMATION, "S:(ML;OICI;NW;;;LW)")
}

/// A file system without rights, such as exFAT, is no error.
fn set(path: &Path, parts: u32, descriptor: &str) -> io::Result<()> {
    let (descriptor, path) = (SecurityDescriptor::parse(descriptor)?, wide(path.canonicalize()?));
    // SAFETY: the name ends with a zero, and the descriptor is valid.
    match check(unsafe { SetFileSecurityW(path.as_ptr(), parts, descriptor.as_ptr()) }) {
        Err(error)
            if has_code(&error, ERROR_NOT_SUPPORTED)
                || has_code(&error, ERROR_INVALID_FUNCTION) =>
        {
            Ok(())
        }
        other => other,
    }
}

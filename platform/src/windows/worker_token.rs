//! The restricted token of a sandboxed process.
#![allow(unsafe_code)]

use std::{
    io,
    os::windows::io::{AsRawHandle, OwnedHandle},
    ptr,
};

use windows_sys::Win32::{
    Security::{
        CreateRestrictedToken, DISABLE_MAX_PRIVILEGE, GetLengthSid, SID_AND_ATTRIBUTES,
        SetTokenInformation, TOKEN_ADJUST_DEFAULT, TOKEN_ASSIGN_PRIMARY, TOKEN_DUPLICATE,
        TOKEN_QUERY, TokenDefaultDacl, TokenIntegrityLevel,
    },
    System::SystemServices::SE_GROUP_INTEGRITY,
};

use super::{
    handle::{self, check},
    security_descriptor::SecurityDescriptor,
    token,
};

/// This process's token at low integrity, with no privilege and no administrator's rights.
pub fn create() -> io::Result<OwnedHandle> {
    let own = std::process::id();
    let rights = TOKEN_ASSIGN_PRIMARY | TOKEN_DUPLICATE | TOKEN_QUERY | TOKEN_ADJUST_DEFAULT;
    let (full, user) = (token::open(own, rights)?, token::user_of(own)?);
    // This descriptor only carries two identifiers: the administrators, and low integrity.
    let known = SecurityDescriptor::parse("O:BAG:LW")?;
    // An administrator's new objects belong to that group, and the process could not open its own.
    let defaults = SecurityDescriptor::parse(&format!("D:(A;;GA;;;{user})(A;;GA;;;SY)"))?;
    let denied = SID_AND_ATTRIBUTES { Sid: known.owner(), Attributes: 0 };
    let label = SID_AND_ATTRIBUTES { Sid: known.group(), Attributes: SE_GROUP_INTEGRITY as u32 };
    let mut restricted = ptr::null_mut();
    // SAFETY: the descriptors outlive the calls, and each value is laid out as its class's struct.
    unsafe {
        check(CreateRestrictedToken(
            full.as_raw_handle(),
            DISABLE_MAX_PRIVILEGE,
            1,
            &denied,
            0,
            ptr::null(),
            0,
            ptr::null(),
            &mut restricted,
        ))?;
        let restricted = handle::owned(restricted)?;
        set(&restricted, TokenDefaultDacl, &defaults.access_list(), 0)?;
        set(&restricted, TokenIntegrityLevel, &label, GetLengthSid(label.Sid))?;
        Ok(restricted)
    }
}

/// # Safety
/// `T` is laid out as the struct of `class`, and points at valid data of which `extra` bytes count
/// towards its size.
unsafe fn set<T>(token: &OwnedHandle, class: i32, value: &T, extra: u32) -> io::Result<()> {
    let size = size_of::<T>() as u32 + extra;
    // SAFETY: the handle is open, and the caller vouches for the value.
    check(unsafe {
        SetTokenInformation(token.as_raw_handle(), class, ptr::from_ref(value).cast(), size)
    })
}

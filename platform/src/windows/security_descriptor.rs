//! Security descriptors, from their text form.
#![allow(unsafe_code)]

use std::{io, ptr};

use windows_sys::Win32::{
    Foundation::LocalFree,
    Security::{
        ACL,
        Authorization::{ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1},
        GetSecurityDescriptorDacl, GetSecurityDescriptorGroup, GetSecurityDescriptorOwner,
        PSECURITY_DESCRIPTOR, PSID,
    },
};

use super::{handle::check, os_str::wide};

/// A security descriptor. The pointers that it gives are valid until it is dropped, and null for a
/// part that it lacks.
pub struct SecurityDescriptor(PSECURITY_DESCRIPTOR);

impl SecurityDescriptor {
    /// Parses `text`, which is in the Security Descriptor Definition Language.
    pub fn parse(text: &str) -> io::Result<Self> {
        let (text, mut parsed) = (wide(text), ptr::null_mut());
        // SAFETY: the text ends with a zero, and the size is optional.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut parsed,
                ptr::null_mut(),
            )
        })?;
        Ok(Self(parsed))
    }

    pub fn as_ptr(&self) -> PSECURITY_DESCRIPTOR {
        self.0
    }

    pub fn owner(&self) -> PSID {
        let mut owner = ptr::null_mut();
        // SAFETY: the descriptor is valid, and the values outlive the call.
        unsafe { GetSecurityDescriptorOwner(self.0, &mut owner, &mut 0) };
        owner
    }

    pub fn group(&self) -> PSID {
        let mut group = ptr::null_mut();
        // SAFETY: the descriptor is valid, and the values outlive the call.
        unsafe { GetSecurityDescriptorGroup(self.0, &mut group, &mut 0) };
        group
    }

    pub fn access_list(&self) -> *mut ACL {
        let mut list = ptr::null_mut();
        // SAFETY: the descriptor is valid, and the values outlive the call.
        unsafe { GetSecurityDescriptorDacl(self.0, &mut 0, &mut list, &mut 0) };
        list
    }
}

impl Drop for SecurityDescriptor {
    fn drop(&mut self) {
        // SAFETY: the conversion allocated it in this way.
        unsafe { LocalFree(self.0) };
    }
}

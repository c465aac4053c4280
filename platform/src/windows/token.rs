//! What a process's access token says of it, and restrictions that a process puts on itself.
#![allow(unsafe_code)]

use std::{
    io,
    os::windows::io::{AsRawHandle, OwnedHandle},
    ptr, slice,
};

use windows_sys::Win32::{
    Foundation::LocalFree,
    Security::{
        Authorization::ConvertSidToStringSidW, GetTokenInformation, PSID, TOKEN_QUERY,
        TokenIntegrityLevel, TokenUser,
    },
    System::Threading::{
        GetCurrentProcess, GetProcessMitigationPolicy, OpenProcessToken,
        PROCESS_QUERY_LIMITED_INFORMATION, ProcessChildProcessPolicy, SetProcessMitigationPolicy,
    },
};

use super::handle::{self, check};

/// How the identifier of each integrity level begins. The level's number follows.
const INTEGRITY_PREFIX: &str = "S-1-16-";
const LOW_INTEGRITY: u32 = 0x1000;
const HIGH_INTEGRITY: u32 = 0x3000;

/// Whether this process runs as an administrator. The Vulkan loader then ignores the variables and
/// the user's registry keys that name layers.
pub fn is_elevated() -> bool {
    integrity().is_some_and(|level| level >= HIGH_INTEGRITY)
}

/// Whether this process can write only to what is marked for low integrity.
pub fn has_low_integrity() -> bool {
    integrity().is_some_and(|level| level <= LOW_INTEGRITY)
}

/// Keeps this process from starting any other, for good.
pub fn forbid_child_processes() -> io::Result<()> {
    const NO_CHILD_PROCESS_CREATION: u32 = 1;
    let (policy, wanted, mut in_force) =
        (ProcessChildProcessPolicy, NO_CHILD_PROCESS_CREATION, 0_u32);
    // SAFETY: the policy's struct is one 32-bit set of flags.
    unsafe {
        check(SetProcessMitigationPolicy(policy, (&raw const wanted).cast(), 4))?;
        check(GetProcessMitigationPolicy(
            GetCurrentProcess(),
            policy,
            (&raw mut in_force).cast(),
            4,
        ))?;
    }
    (in_force & wanted != 0).then_some(()).ok_or(io::Error::other("the policy has no effect"))
}

/// The identifier of the user that `process` runs as, such as `S-1-5-21-1-2-3-1001`.
pub(super) fn user_of(process: u32) -> io::Result<String> {
    identifier(process, TokenUser)
}

/// The token of `process`, opened with these `rights`.
pub(super) fn open(process: u32, rights: u32) -> io::Result<OwnedHandle> {
    let process = handle::open_process(process, PROCESS_QUERY_LIMITED_INFORMATION)?;
    let mut token = ptr::null_mut();
    // SAFETY: the process's handle is open, and the token's is new.
    unsafe {
        check(OpenProcessToken(process.as_raw_handle(), rights, &mut token))?;
        handle::owned(token)
    }
}

fn integrity() -> Option<u32> {
    identifier(std::process::id(), TokenIntegrityLevel)
        .ok()?
        .strip_prefix(INTEGRITY_PREFIX)?
        .parse()
        .ok()
}

/// The text of the security identifier that the struct of `class` begins with.
fn identifier(process: u32, class: i32) -> io::Result<String> {
    let token = open(process, TOKEN_QUERY)?;
    // The struct is followed by the identifier that it points at, which has at most 68 bytes.
    let (mut buffer, mut text): ([PSID; 32], _) = ([ptr::null_mut(); 32], ptr::null_mut());
    let size = size_of_val(&buffer) as u32;
    // SAFETY: the buffer has the size that is given. The text ends with a zero, and is freed only
    // after it is copied.
    unsafe {
        check(GetTokenInformation(
            token.as_raw_handle(),
            class,
            buffer.as_mut_ptr().cast(),
            size,
            &mut 0,
        ))?;
        check(ConvertSidToStringSidW(buffer[0], &mut text))?;
        let length = (0..).take_while(|&index| *text.add(index) != 0).count();
        let copy = String::from_utf16_lossy(slice::from_raw_parts(text, length));
        LocalFree(text.cast());
        Ok(copy)
    }
}

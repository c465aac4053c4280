//! What Windows knows of the modules that a process has loaded.
#![allow(unsafe_code)]

use std::{path::PathBuf, ptr};

use windows_sys::Win32::{
    Foundation::{HANDLE, HMODULE},
    System::{
        LibraryLoader::{
            GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN,
            GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, GetModuleHandleExW, GetModuleHandleW,
            GetProcAddress,
        },
        ProcessStatus::{EnumProcessModulesEx, GetModuleFileNameExW, LIST_MODULES_ALL},
        Threading::GetCurrentProcess,
    },
};

use super::os_str::{from_wide, wide};

const MAX_MODULES: usize = 2048;
const MAX_PATH_UNITS: usize = 1 << 15;

/// The path of the shared library or executable that `address` lies in.
pub fn containing(address: *const ()) -> Option<PathBuf> {
    path_of(this_process(), module_at(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT)?)
}

/// `false`: only Mesa's drivers for Linux are searched in this way.
pub fn any_read_only_segment(_prefix: &str, _test: impl Fn(&[u8]) -> bool) -> bool {
    false
}

/// The executable and the libraries that the process has loaded.
pub fn mapped_files() -> Vec<PathBuf> {
    let mut paths = modules(this_process());
    paths.sort();
    paths
}

/// The paths of the modules of the open `process`.
pub(super) fn modules(process: HANDLE) -> Vec<PathBuf> {
    let (mut all, mut needed) = (vec![ptr::null_mut(); MAX_MODULES], 0);
    let size = size_of_val(&*all) as u32;
    // SAFETY: the list has the size that is given. A bad handle only makes the call fail.
    unsafe { EnumProcessModulesEx(process, all.as_mut_ptr(), size, &mut needed, LIST_MODULES_ALL) };
    all.into_iter().take_while(|it| !it.is_null()).filter_map(|it| path_of(process, it)).collect()
}

/// Keeps the library that holds this code loaded until the process ends.
pub(super) fn keep_loaded() {
    module_at(keep_loaded as *const (), GET_MODULE_HANDLE_EX_FLAG_PIN);
}

/// The function `name` of the library `file_name`, if that is loaded.
pub(super) fn function(
    file_name: &str,
    name: &std::ffi::CStr,
) -> Option<unsafe extern "system" fn() -> isize> {
    // SAFETY: both names end with a zero.
    unsafe {
        let module = GetModuleHandleW(wide(file_name).as_ptr());
        (!module.is_null()).then(|| GetProcAddress(module, name.as_ptr().cast()))?
    }
}

fn this_process() -> HANDLE {
    // SAFETY: it has no preconditions, and the handle needs no closing.
    unsafe { GetCurrentProcess() }
}

fn module_at(address: *const (), flags: u32) -> Option<HMODULE> {
    let (mut module, flags) = (ptr::null_mut(), flags | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS);
    // SAFETY: with that flag the call accepts any address, and does not read through it.
    let is_found = !address.is_null()
        && unsafe { GetModuleHandleExW(flags, address.cast(), &mut module) } != 0;
    is_found.then_some(module)
}

fn path_of(process: HANDLE, module: HMODULE) -> Option<PathBuf> {
    let mut path = vec![0; MAX_PATH_UNITS];
    // SAFETY: the buffer has the size that is given. A bad handle only makes the call fail.
    let length =
        unsafe { GetModuleFileNameExW(process, module, path.as_mut_ptr(), path.len() as u32) };
    (length > 0).then(|| from_wide(&path).into())
}

//! What the dynamic linker and `/proc` know of the files that this process has loaded.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, OsStr, c_void},
    fs,
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    slice,
};

use super::os_str::path_from_c;

/// The path of the shared library or executable that `address` lies in.
pub fn containing(address: *const ()) -> Option<PathBuf> {
    // SAFETY: all zeros is a valid `Dl_info`. `dladdr` accepts any address and does not read
    // through it. On success it gives a name that outlives this call.
    unsafe {
        let mut info = std::mem::zeroed::<libc::Dl_info>();
        let found = libc::dladdr(address.cast(), &mut info) != 0 && !info.dli_fname.is_null();
        found.then(|| path_from_c(CStr::from_ptr(info.dli_fname)))
    }
}

/// Whether `test` holds for a read-only segment of a loaded library whose name has this `prefix`.
pub fn any_read_only_segment(prefix: &str, test: impl Fn(&[u8]) -> bool) -> bool {
    type Search<'a> = (&'a str, &'a dyn Fn(&[u8]) -> bool);
    unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, data: *mut c_void) -> i32 {
        // SAFETY: `data` is the search below. The linker describes a library that it keeps loaded
        // during the call, and each of its loadable segments is mapped as far as the file has it.
        unsafe {
            let (info, &(prefix, test)) = (&*info, &*data.cast::<Search>());
            let path = path_from_c(CStr::from_ptr(info.dlpi_name));
            let name = path.file_name().unwrap_or_default();
            let found = name.as_bytes().starts_with(prefix.as_bytes())
                && slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into())
                    .iter()
                    .filter(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_R != 0)
                    .filter(|it| it.p_flags & libc::PF_W == 0)
                    .any(|it| {
                        let start = info.dlpi_addr.wrapping_add(it.p_vaddr) as *const u8;
                        test(slice::from_raw_parts(start, it.p_filesz as usize))
                    });
            found.into()
        }
    }
    let mut search: Search = (prefix, &test);
    // SAFETY: the search outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) != 0 }
}

/// The files that the process has mapped, devices and deleted ones aside.
pub fn mapped_files() -> Vec<PathBuf> {
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    let path_of = |line: &[u8]| {
        let start = line.iter().position(|byte| *byte == b'/')?;
        Some(PathBuf::from(OsStr::from_bytes(&line[start..])))
    };
    let mut paths: Vec<_> = maps.split(|byte| *byte == b'\n').filter_map(path_of).collect();
    paths.sort();
    paths.dedup();
    paths.retain(|path| path.is_file());
    paths
}

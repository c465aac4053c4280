//! Finds the shared libraries that a driver outside the system's folders may load.
//!
//! Drivers open some of their libraries late and by name, so dependencies alone are not enough.
//! Every shared library in a folder that the dynamic linker would search is granted, one by one,
//! and nothing else in that folder.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs::{self, File},
    path::{Path, PathBuf},
};

use elf::{ElfStream, abi, endian::AnyEndian};

use super::lookup::entries;

/// The folders that hold only installed software, and are readable as a whole.
pub const SYSTEM_FOLDERS: &[&str] = &[
    "/app/lib",
    "/app/lib32",
    "/gnu/store",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/run/opengl-driver",
    "/run/opengl-driver-32",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/nvidia",
];

const LOADER: &str = "libvulkan.so.1";

/// The libraries that were found outside the system's folders.
pub struct Libraries {
    /// The libraries that manifests name.
    pub drivers: Vec<PathBuf>,
    /// Every library that may be loaded.
    pub files: BTreeSet<PathBuf>,
}

/// Follows the loader and the `named` libraries through `search_path` and their own run paths.
pub fn find(named: &[PathBuf], search_path: Vec<PathBuf>) -> Libraries {
    let mut folders = Folders::default();
    search_path.iter().chain(&configured_folders()).for_each(|folder| folders.add(folder));
    let drivers: Vec<_> = named.iter().flat_map(|name| folders.locate(name)).collect();
    let mut waiting = [drivers.clone(), folders.locate(Path::new(LOADER))].concat();
    let mut files = BTreeSet::new();
    while let Some(library) = waiting.pop() {
        if is_system(&library) || !files.insert(library.clone()) {
            continue;
        }
        let origin = library.parent().unwrap_or(&library);
        folders.add(origin);
        let DynamicSection { needed, run_path } =
            read_dynamic_section(&library).unwrap_or_default();
        for folder in run_path.split(':').filter(|folder| !folder.is_empty()) {
            let folder = folder.replace("${ORIGIN}", "$ORIGIN");
            let pieces: Vec<_> = folder.split("$ORIGIN").map(OsStr::new).collect();
            folders.add(Path::new(&pieces.join(origin.as_os_str())));
        }
        waiting.extend(needed.iter().flat_map(|name| folders.locate(name)));
    }
    let neighbours = folders.0.iter().flat_map(|folder| entries(folder, is_library_name));
    files.extend(neighbours.filter(|path| path.is_file()));
    Libraries { drivers, files }
}

/// The folders outside the system's that the dynamic linker may search.
#[derive(Default)]
struct Folders(BTreeSet<PathBuf>);

impl Folders {
    fn add(&mut self, folder: &Path) {
        self.0.extend(folder.canonicalize().ok().filter(|folder| !is_system(folder)));
    }

    /// The files that a path or a bare name may mean, both as named and with links followed.
    fn locate(&self, name: &Path) -> Vec<PathBuf> {
        let candidates = match name.components().count() {
            1 => self.0.iter().map(|folder| folder.join(name)).collect(),
            _ => vec![name.to_owned()],
        };
        let both = |path: PathBuf| {
            let as_named = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
            Some([as_named, path.canonicalize().ok()?])
        };
        candidates.into_iter().filter(|path| path.is_file()).filter_map(both).flatten().collect()
    }
}

fn is_system(path: &Path) -> bool {
    SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// Whether a name ends in `.so` and perhaps a version.
fn is_library_name(name: &str) -> bool {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').ends_with(".so")
}

fn configured_folders() -> Vec<PathBuf> {
    let mut files = entries(Path::new("/etc/ld.so.conf.d"), |name| name.ends_with(".conf"));
    files.push("/etc/ld.so.conf".into());
    let texts: Vec<_> = files.iter().filter_map(|file| fs::read_to_string(file).ok()).collect();
    let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
    lines.filter(|line| line.starts_with('/')).map(PathBuf::from).collect()
}

/// The libraries and the run path that a library's dynamic section names.
#[derive(Default)]
struct DynamicSection {
    needed: Vec<PathBuf>,
    run_path: String,
}

fn read_dynamic_section(library: &Path) -> Option<DynamicSection> {
    let mut elf = ElfStream::<AnyEndian, _>::open_stream(File::open(library).ok()?).ok()?;
    let sections = elf.section_headers();
    let dynamic = sections.iter().find(|section| section.sh_type == abi::SHT_DYNAMIC)?;
    let strings = *sections.get(dynamic.sh_link as usize)?;
    let tags: Vec<_> = elf.dynamic().ok()??.iter().map(|tag| (tag.d_tag, tag.d_val())).collect();
    let strings = elf.section_data_as_strtab(&strings).ok()?;
    let mut read_dynamic_section = DynamicSection::default();
    for (tag, offset) in tags {
        let text = || strings.get(usize::try_from(offset).ok()?).ok();
        match tag {
            abi::DT_NEEDED => read_dynamic_section.needed.push(text()?.into()),
            abi::DT_RPATH | abi::DT_RUNPATH => read_dynamic_section.run_path = text()?.into(),
            _ => {}
        }
    }
    Some(read_dynamic_section)
}

#[cfg(test)]
mod tests {
    use std::{os::unix::ffi::OsStrExt, process::Command};

    use super::*;

    #[test]
    fn run_paths_are_followed_from_library_to_library() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path().canonicalize().unwrap().join(OsStr::from_bytes(b"caf\xe9"));
        fs::create_dir(&root).unwrap();
        let link = |name: &str, arguments: &[&str]| {
            fs::create_dir(root.join(name)).unwrap();
            let output = format!("{name}/lib{name}.so");
            let mut cc = Command::new("cc");
            cc.args(["-shared", "-xc", "/dev/null", "-Wl,--no-as-needed", "-o", &output]);
            assert!(cc.args(arguments).current_dir(&root).status().unwrap().success());
            root.join(output)
        };
        let (far, unrelated) = (link("far", &[]), link("unrelated", &[]));
        let near = link("near", &["-Lfar", "-lfar", "-Wl,-rpath,${ORIGIN}/../far"]);
        let driver = link("driver", &["-Lnear", "-lnear", "-Wl,-rpath,$ORIGIN/../near"]);
        let found = find(std::slice::from_ref(&driver), Vec::new()).files;
        assert!([driver, near, far].iter().all(|library| found.contains(library)), "{found:?}");
        assert!(!found.contains(&unrelated));
    }
}

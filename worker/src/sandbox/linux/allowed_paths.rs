//! Lists the files and folders that a worker may open.

use std::path::{Path, PathBuf};

use super::{
    landlock_rules::{Access, Grant},
    libraries,
    lookup::{Variables, entries, paths},
    manifests,
};

/// The system's files that drivers read, besides libraries. None of them holds the user's data.
const SYSTEM_DATA: &[&str] = &[
    "/dev/random",
    "/dev/urandom",
    "/etc/amd",
    "/etc/drirc",
    "/etc/egl",
    "/etc/glvnd",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/nvidia",
    "/proc/cpuinfo",
    "/proc/devices",
    "/proc/driver/nvidia",
    "/proc/filesystems",
    "/proc/meminfo",
    "/proc/modules",
    "/proc/self",
    "/proc/stat",
    "/proc/sys/vm",
    "/proc/version",
    "/sys/bus/pci",
    "/sys/class/drm",
    "/sys/dev/char",
    "/sys/devices",
    "/sys/kernel/mm",
    "/sys/module",
];

/// What drivers read beneath an installation's prefix.
const PREFIX_DATA: [&str; 6] =
    ["etc/drirc", "share/drirc.d", "share/egl", "share/glvnd", "share/libdrm", "share/nvidia"];

/// The user's own driver settings.
const HOME_SETTINGS: [&str; 4] = [
    ".drirc",
    ".nv/nvidia-application-profile-globals-rc",
    ".nv/nvidia-application-profiles-rc",
    ".nv/nvidia-application-profiles-rc.d",
];

/// The paths that drivers write to. A thread is named by a write beneath `/proc/self/task`.
const DEVICES: [&str; 4] = ["/dev/dxg", "/dev/null", "/dev/zero", "/proc/self/task"];

/// Everything that the loader and the drivers which `environment` selects may open.
pub fn grants(environment: Variables, writable: &[PathBuf]) -> Vec<Grant> {
    let manifests = manifests::find(environment);
    let libraries = libraries::find(&manifests.libraries, paths(environment, "LD_LIBRARY_PATH"));
    let readable = (libraries::SYSTEM_FOLDERS.iter().chain(SYSTEM_DATA).map(PathBuf::from))
        .chain(settings(environment, &libraries.drivers))
        .chain(libraries.files);
    let mut grants = manifests.grants;
    grants.extend(readable.map(|path| (path, Access::Read)));
    grants.extend(paths(environment, "DRIRC_CONFIGDIR").into_iter().map(|at| (at, Access::List)));
    grants.extend(DEVICES.map(|path| (path.into(), Access::Device)));
    grants.extend(render_nodes().chain(nvidia_devices()));
    grants.extend(writable.iter().map(|path| (path.clone(), Access::Own)));
    grants
}

/// The drivers' configuration files. Hiding one from a worker would change the compiled code.
fn settings(environment: Variables, drivers: &[PathBuf]) -> Vec<PathBuf> {
    // A driver is in PREFIX/lib or in PREFIX/lib/ARCHITECTURE.
    let own_prefixes = drivers.iter().flat_map(|driver| driver.ancestors().skip(2).take(2));
    let prefixes = own_prefixes.chain(["/usr", "/usr/local"].map(Path::new));
    let mut found: Vec<_> = prefixes.flat_map(|at| PREFIX_DATA.map(|data| at.join(data))).collect();
    if let Some(home) = environment("HOME") {
        found.extend(HOME_SETTINGS.map(|name| Path::new(&home).join(name)));
    }
    for folder in paths(environment, "DRIRC_CONFIGDIR") {
        found.extend(entries(&folder, |name| name.ends_with(".conf")));
    }
    found
}

/// The render nodes in `/dev/dri`. The other nodes in that folder control displays, and are left
/// out.
fn render_nodes() -> impl Iterator<Item = Grant> {
    let folder = Path::new("/dev/dri");
    let nodes = entries(folder, |name| name.starts_with("renderD"));
    nodes.into_iter().map(|node| (node, Access::Device)).chain([(folder.into(), Access::List)])
}

fn nvidia_devices() -> Vec<Grant> {
    let nodes = entries(Path::new("/dev"), |name| name.starts_with("nvidia"));
    let shared_memory = (!nodes.is_empty()).then(|| ("/dev/shm".into(), Access::Scratch));
    nodes.into_iter().map(|node| (node, Access::Device)).chain(shared_memory).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// A home folder with a driver, a layer, and private files beside each.
    fn home() -> tempfile::TempDir {
        let home = tempfile::tempdir().unwrap();
        for (path, text) in [
            ("mesa/icd.json", r#"{"ICD": {"library_path": "lib/libdriver.so"}}"#),
            ("mesa/passwords.json", r#"{"bank": "1234"}"#),
            ("mesa/lib/libdriver.so", ""),
            ("mesa/lib/libcompiler.so.1.2", ""),
            ("mesa/lib/diary.sorrows", ""),
            ("mesa/lib/folder.so/diary", ""),
            ("mesa/share/drirc.d/00.conf", ""),
            ("search/libdrm.so.2", ""),
            ("search/diary", ""),
            ("layers/check.json", r#"{"layer": {"library_path": "../check/libcheck.so"}}"#),
            ("check/libcheck.so", ""),
            (".drirc", ""),
        ] {
            let path = home.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        home
    }

    fn readable(home: &Path, variables: &[(&str, &str)], file: &str) -> bool {
        let environment = |name: &str| {
            let (_, value) = variables.iter().find(|(known, _)| *known == name)?;
            Some(home.join(value).into_os_string())
        };
        let file = home.join(file).canonicalize().unwrap();
        grants(&environment, &[]).iter().any(|(path, access)| {
            *access != Access::List && path.canonicalize().is_ok_and(|path| file.starts_with(path))
        })
    }

    #[test]
    fn a_driver_in_a_home_folder_is_readable_and_its_neighbours_are_not() {
        let home = home();
        let variables = [("HOME", ""), ("VK_DRIVER_FILES", "mesa"), ("LD_LIBRARY_PATH", "search")];
        for (file, expected) in [
            ("mesa/icd.json", true),
            ("mesa/lib/libdriver.so", true),
            ("mesa/lib/libcompiler.so.1.2", true),
            ("mesa/share/drirc.d/00.conf", true),
            ("search/libdrm.so.2", true),
            (".drirc", true),
            ("mesa/passwords.json", false),
            ("mesa/lib/diary.sorrows", false),
            ("mesa/lib/folder.so/diary", false),
            ("search/diary", false),
        ] {
            assert_eq!(readable(home.path(), &variables, file), expected, "{file}");
        }
    }

    #[test]
    fn layers_are_readable_only_when_one_is_asked_for() {
        let home = home();
        let variables = [("VK_LAYER_PATH", "layers"), ("VK_INSTANCE_LAYERS", "check")];
        assert!(readable(home.path(), &variables, "check/libcheck.so"));
        assert!(!readable(home.path(), &variables[..1], "check/libcheck.so"));
    }
}

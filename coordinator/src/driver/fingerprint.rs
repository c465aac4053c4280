//! Telling, without loading the driver, that a worker would find the same one again.
//!
//! A file's inode and change time are hashed as well as its size and modification time, because
//! some systems give every file the same modification time. The folders that are searched are
//! hashed too, so that a new file is noticed.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use vkwarm_platform::{file::FileVersion, machine};
use vkwarm_protocol::worker::Ready;
use vkwarm_recipe::Hash;

use super::choice::Choice;
use crate::workers::{Width, environment::Environment};

/// The system's files and folders that decide which libraries load and which settings drivers read.
const SYSTEM_PATHS: &[&str] = &[
    "/etc/ld.so.cache",
    "/etc/drirc",
    "/etc/nvidia",
    "/usr/share/drirc.d",
    "/usr/share/nvidia",
    "/run/opengl-driver/share/drirc.d",
];
/// The loader's variables that list driver manifests.
const MANIFEST_LISTS: &[&str] = &["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_ADD_DRIVER_FILES"];

#[derive(Deserialize)]
struct Manifest {
    #[serde(rename = "ICD")]
    driver: ManifestDriver,
}

#[derive(Deserialize)]
struct ManifestDriver {
    library_path: PathBuf,
}

/// A hash of the files, devices and boot that decided which driver a worker `found` by `choice`.
pub fn of(choice: &Choice, found: &Ready) -> Hash {
    let mut watched = installation_paths(&choice.environment, &choice.vkwarm);
    watched.extend(with_contents(machine::GPU_DEVICE_FOLDER.into()));
    // A worker's mappings of device and kernel files last only as long as that process.
    let lasting = |file: &&PathBuf| !machine::is_virtual_path(file);
    watched.extend(found.mapped.iter().filter(lasting).cloned());
    watched.extend(settings_beside(&found.library).flat_map(with_contents));
    hash(&watched, machine::BOOT_FACT_FILES)
}

/// A hash of the drivers that are installed for `environment`. A boot alone does not change it.
pub fn of_installation(environment: &Environment, vkwarm: &Path) -> Hash {
    hash(&installation_paths(environment, vkwarm), machine::KERNEL_VERSION_FILES)
}

/// The files and folders that a driver's update changes. Some do not exist.
pub fn installation_paths(environment: &Environment, vkwarm: &Path) -> BTreeSet<PathBuf> {
    let searched = list(environment, "LD_LIBRARY_PATH", "");
    let mut paths = BTreeSet::from(Width::ALL.map(|width| width.worker(vkwarm)));
    paths.extend(settings(environment).flat_map(with_contents));
    for manifest in manifest_places(environment).flat_map(with_contents) {
        if let Some(library) = library_of(&manifest) {
            let folders = searched.iter().map(PathBuf::as_path).chain(manifest.parent());
            paths.extend(folders.map(|folder| folder.join(&library)));
        }
        paths.insert(manifest);
    }
    paths.extend(searched);
    paths
}

/// The driver manifest through which the loader finds `library` under `environment`.
pub fn manifest_of(environment: &Environment, library: &Path) -> Option<PathBuf> {
    let is_it = |path: PathBuf| path.canonicalize().ok() == library.canonicalize().ok();
    let leads_there = |manifest: &PathBuf| {
        library_of(manifest).is_some_and(|named| match named.components().count() {
            1 => is_it(library.with_file_name(named)),
            _ => is_it(manifest.with_file_name(named)),
        })
    };
    let named = MANIFEST_LISTS.iter().flat_map(|name| list(environment, name, ""));
    named.chain(manifest_places(environment)).flat_map(with_contents).find(leads_there)
}

/// A hash of the metadata of `paths` and of the contents of the files `facts`.
fn hash(paths: &BTreeSet<PathBuf>, facts: &[&str]) -> Hash {
    let versions: Vec<_> = paths.iter().map(|path| FileVersion::of(path).ok()).collect();
    let of_gpus = machine::gpu_facts().into_iter().map(|fact| Some(fact.into_bytes()));
    let facts: Vec<_> = facts.iter().map(|path| fs::read(path).ok()).chain(of_gpus).collect();
    Hash::of_value(&(versions, facts))
}

/// The paths in the variable `name`, or in `default` if that variable is unset or empty.
fn list(environment: &Environment, name: &str, default: &str) -> Vec<PathBuf> {
    let value = environment.get(name).filter(|value| !value.is_empty());
    let paths = env::split_paths(value.map_or(default.as_ref(), |value| value.as_os_str()));
    paths.filter(|path| !path.as_os_str().is_empty()).collect()
}

fn in_home(environment: &Environment, path: &str) -> Option<PathBuf> {
    environment.get("HOME").map(|home| Path::new(home).join(path))
}

/// The files and folders from which drivers read their settings.
fn settings(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let own =
        [".drirc", ".nv/nvidia-application-profiles-rc", ".nv/nvidia-application-profiles-rc.d"];
    (SYSTEM_PATHS.iter().map(PathBuf::from))
        .chain(own.into_iter().filter_map(|path| in_home(environment, path)))
        .chain(list(environment, "DRIRC_CONFIGDIR", ""))
}

/// The settings folders of a driver `library` that is installed under a prefix of its own.
fn settings_beside(library: &Path) -> impl Iterator<Item = PathBuf> {
    library.ancestors().skip(2).take(2).map(|top| top.join("share/drirc.d"))
}

/// The files and folders in which the loader looks for drivers.
fn manifest_places(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let bases = [
        ("XDG_CONFIG_HOME", ""),
        ("XDG_CONFIG_DIRS", "/etc/xdg"),
        ("XDG_DATA_HOME", ""),
        ("XDG_DATA_DIRS", "/usr/local/share:/usr/share"),
    ];
    (bases.into_iter().flat_map(|(name, default)| list(environment, name, default)))
        .chain(
            [".config", ".local/share"].into_iter().filter_map(|path| in_home(environment, path)),
        )
        .chain(["/etc".into(), "/run/opengl-driver/share".into()])
        .map(|base| base.join("vulkan/icd.d"))
        .chain(machine::registered_driver_manifests())
        .chain(MANIFEST_LISTS.iter().flat_map(|name| list(environment, name, "")))
}

/// `path`, and what it holds if it is a folder.
fn with_contents(path: PathBuf) -> impl Iterator<Item = PathBuf> {
    let contents = fs::read_dir(&path).into_iter().flatten().flatten();
    contents.map(|entry| entry.path()).chain([path])
}

/// The library that a manifest names, which may be a link that now leads elsewhere.
fn library_of(manifest: &Path) -> Option<PathBuf> {
    let text = manifest.is_file().then(|| fs::read(manifest))?.ok()?;
    Some(serde_json::from_slice::<Manifest>(&text).ok()?.driver.library_path)
}

//! Finds the manifests that the loader will read, and the libraries that they name.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{
    landlock_rules::{Access, Grant},
    lookup::{Variables, entries, paths},
};

/// A larger file is not taken for a manifest.
const MAX_MANIFEST_BYTES: u64 = 4 << 20;

/// The manifests of drivers, and of explicit layers if any is asked for.
#[derive(Default)]
pub struct Manifests {
    /// The grants that let the loader find and read the manifests.
    pub grants: Vec<Grant>,
    /// The libraries that the manifests name: paths, or bare names for the dynamic linker to search
    /// for.
    pub libraries: Vec<PathBuf>,
}

/// Finds manifests wherever the Vulkan loader looks. Implicit layers are left out, and so cannot
/// load.
pub fn find(environment: Variables) -> Manifests {
    let mut found = Manifests::default();
    let named = |names: &[&str]| -> Vec<_> {
        names.iter().flat_map(|name| paths(environment, name)).collect()
    };
    let roots = search_roots(environment);
    let chosen = named(&["VK_DRIVER_FILES", "VK_ICD_FILENAMES"]);
    for folder in roots.iter().map(|root| root.join("vulkan/icd.d")) {
        if chosen.is_empty() {
            found.add(&folder);
        }
        found.grants.push((folder, Access::Read));
    }
    let mut places = [chosen, named(&["VK_ADD_DRIVER_FILES"])].concat();
    // NVIDIA's Vulkan driver starts up through GLVND's EGL.
    places.extend(named(&["__EGL_VENDOR_LIBRARY_FILENAMES", "__EGL_VENDOR_LIBRARY_DIRS"]));
    if !named(&["VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE"]).is_empty() {
        places.extend(named(&["VK_LAYER_PATH", "VK_ADD_LAYER_PATH"]));
        places.extend(roots.iter().map(|root| root.join("vulkan/explicit_layer.d")));
    }
    places.iter().for_each(|place| found.add(place));
    found
}

fn search_roots(environment: Variables) -> Vec<PathBuf> {
    let fixed = ["/etc", "/etc/xdg", "/usr/local/etc", "/usr/local/share", "/usr/share"];
    let mut roots = fixed.map(PathBuf::from).to_vec();
    for name in ["XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_DATA_HOME", "XDG_DATA_DIRS"] {
        roots.extend(paths(environment, name));
    }
    if let Some(home) = environment("HOME") {
        roots.extend([".config", ".local/share"].map(|name| Path::new(&home).join(name)));
    }
    roots.push("/run/opengl-driver/share".into());
    roots
}

impl Manifests {
    /// Adds one manifest, or those in a folder.
    fn add(&mut self, place: &Path) {
        if !place.is_dir() {
            return self.add_file(place);
        }
        self.grants.push((place.into(), Access::List));
        entries(place, |name| name.ends_with(".json")).iter().for_each(|file| self.add_file(file));
    }

    fn add_file(&mut self, file: &Path) {
        let named = libraries_of(file).unwrap_or_default();
        if !named.is_empty() {
            self.grants.push((file.into(), Access::Read));
            self.libraries.extend(named);
        }
    }
}

fn libraries_of(file: &Path) -> Option<Vec<PathBuf>> {
    fs::metadata(file).ok().filter(|about| about.is_file() && about.len() <= MAX_MANIFEST_BYTES)?;
    let manifest: Value = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    let several = manifest["layers"].as_array().into_iter().flatten();
    let parts = [&manifest["ICD"], &manifest["layer"]].into_iter().chain(several);
    // Loaders differ on whether a relative path starts from a link or from its target.
    let folders = [file.parent()?.to_owned(), file.canonicalize().ok()?.parent()?.to_owned()];
    let locate = |library: &str| match library.contains('/') {
        true => folders.iter().map(|folder| folder.join(library)).collect(),
        false => vec![PathBuf::from(library)],
    };
    Some(parts.filter_map(|part| part["library_path"].as_str()).flat_map(locate).collect())
}

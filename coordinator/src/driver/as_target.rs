//! Describing the driver in use as an entry of a targets file.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Serialize;
use vkwarm_cache_format::{Backend, Stamp};
use vkwarm_driver::NULL_DEVICE_VARIABLE;
use vkwarm_recipe::options;

use super::{fingerprint, found::Driver};

/// The variables that an exported target keeps, besides the options that change code, because they
/// select the driver or the GPU. Other variables concern only one machine or its user.
const EXPORTED_VARIABLES: &[&str] = &[
    "AMDGPU_GPU_ID",
    "DRIRC_CONFIGDIR",
    "INTEL_STUB_GPU_PLATFORM",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "NOUVEAU_CHIPSET",
    NULL_DEVICE_VARIABLE,
];

#[derive(Serialize)]
struct Entry<'a> {
    manifest: Option<String>,
    device: &'a str,
    backend: Option<Backend>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    environment: BTreeMap<&'a str, String>,
    stamp: &'a Stamp,
}

/// A name for a target of `driver`: its GPU's name in lower case, with hyphens between the words.
pub fn name(driver: &Driver) -> String {
    let name = driver.gpu().name.to_lowercase();
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// The lines of a target for `driver`, which can be appended to a targets file.
pub fn lines(name: &str, driver: &Driver) -> Vec<String> {
    let (environment, gpu) = (&driver.choice.environment, driver.gpu());
    let defines =
        |name: &str| EXPORTED_VARIABLES.contains(&name) || options::names().any(|it| it == name);
    let kept = environment.iter().filter(|(name, _)| defines(name));
    let absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path).display().to_string();
    let entry = Entry {
        manifest: fingerprint::manifest_of(environment, &driver.found().library).map(absolute),
        device: &gpu.name,
        backend: driver.choice.backend,
        environment: kept.map(|(name, value)| (&**name, value.display().to_string())).collect(),
        stamp: driver.stamp(),
    };
    let file = BTreeMap::from([("target", BTreeMap::from([(name, entry)]))]);
    let text = toml::to_string(&file).expect("a target is plain data");
    // The blank line keeps the entry apart when it is appended to a file with no final newline.
    let head = [String::new(), format!("# {}, {}", gpu.name, gpu.driver)];
    head.into_iter().chain(text.lines().map(String::from)).collect()
}

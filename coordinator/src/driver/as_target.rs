//! Writing down the driver in use as a target.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Serialize;
use vkwarm_cache_format::{Backend, Stamp};
use vkwarm_recipe::options;

use super::{fingerprint, found::Driver};
use vkwarm_driver::NULL_DEVICE_VARIABLE;

/// The variables, beside the options that change code, that make a driver what it is. The others
/// are about one machine or its user.
const DEFINING: &[&str] = &[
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

/// A name for a target of `driver`, from its GPU's.
pub fn name(driver: &Driver) -> String {
    let name = driver.gpu().name.to_lowercase();
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// The lines of a target for `driver`, which can be appended to a targets file.
pub fn lines(name: &str, driver: &Driver) -> Vec<String> {
    let (environment, gpu) = (&driver.choice.environment, driver.gpu());
    let defines = |name: &str| DEFINING.contains(&name) || options::names().any(|it| it == name);
    let kept = environment.iter().filter(|(name, _)| defines(name));
    let whole = |path: PathBuf| std::path::absolute(&path).unwrap_or(path).display().to_string();
    let entry = Entry {
        manifest: fingerprint::manifest_of(environment, &driver.found().library).map(whole),
        device: &gpu.name,
        backend: driver.choice.backend,
        environment: kept.map(|(name, value)| (&**name, value.display().to_string())).collect(),
        stamp: driver.stamp(),
    };
    let file = BTreeMap::from([("target", BTreeMap::from([(name, entry)]))]);
    let text = toml::to_string(&file).expect("a target is plain data");
    // The blank line is for a file whose last line has no end.
    let head = [String::new(), format!("# {}, {}", gpu.name, gpu.driver)];
    head.into_iter().chain(text.lines().map(String::from)).collect()
}

//! A worker's environment. Only listed variables are passed on, so that no secret or overlay
//! reaches a worker.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use vkwarm_driver::{EXECUTABLE_OVERRIDE_VARIABLE, disk_cache};
use vkwarm_recipe::{
    Origin, Profile,
    options::{self, learned},
};
use vkwarm_store::Startup;

/// Environment variables by name.
pub type Environment = BTreeMap<String, OsString>;

/// The prefixes of the variables that choose or configure a driver.
const DRIVER_PREFIXES: &[&str] = &[
    "VK_",
    "MESA_",
    "RADV_",
    "ACO_",
    "AMD_",
    "AMDGPU_",
    "ANV_",
    "INTEL_",
    "NVK_",
    "NAK_",
    "NIR_",
    "TU_",
    "PAN_",
    "LP_",
    "LVP_",
    "GALLIUM_",
    "GALLIVM_",
    "DRI_",
    "DRIRC_",
    "NVIDIA_",
    "__GL",
    "__NV",
    "__EGL_",
    "__VK_",
    "VKWARM_FAULT_",
    "AGX_",
    "HK_",
    "IR3_",
    "PANVK_",
    // Mesa takes each driconf option from a variable of its name, too.
    "anv_",
    "nvk_",
    "radv_",
    "tu_",
    "vk_",
];
/// The other names that decide where drivers, their settings and their caches are found.
const DRIVER_NAMES: &[&str] = &[
    "HOME",
    "LD_LIBRARY_PATH",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_DIRS",
    "XDG_CONFIG_HOME",
    "XDG_DATA_DIRS",
    "XDG_DATA_HOME",
];
/// The substrings that mark a `VK_` variable as one that enables or configures layers.
const LAYER_MARKS: &[&str] = &["_LAYER", "VK_KHRONOS_", "VK_LUNARG_", "VK_VALIDATION_"];

/// The words that mark a variable as a credential. A driver prefix such as `NVIDIA_` is also on API
/// keys.
const SECRET_WORDS: &[&str] = &[
    "APIKEY",
    "AUTH",
    "CREDENTIAL",
    "KEY",
    "LICENSE",
    "PASS",
    "PASSWD",
    "PASSWORD",
    "SECRET",
    "TOKEN",
];
/// The substrings that mark a folder of Steam's own libraries, or of its container's.
const STEAM_RUNTIME: &[&str] =
    &["steam-runtime", "/ubuntu12_", "pressure-vessel", "SteamLinuxRuntime", "/steamapps/"];

/// Which disk cache a worker's driver uses.
#[derive(Clone, Copy, Debug)]
pub enum DiskCache<'a> {
    /// No disk cache, so that a pipeline that loads must have come from its stored result.
    Off,
    /// A disk cache of the worker's own, in this folder.
    Private(&'a Path),
    /// The disk cache that the program will use.
    Shared,
}

/// The variables of this process's environment that workers inherit.
pub fn inherited(startup: &Startup) -> Environment {
    let named = startup
        .variables
        .iter()
        .filter_map(|(name, value)| Some((name.to_str()?.to_owned(), value.clone())));
    let mut variables = named.collect();
    options::inline_shading_rate_file(&mut variables);
    filter(variables.into_iter())
}

fn filter(variables: impl Iterator<Item = (String, OsString)>) -> Environment {
    let mut kept: Environment =
        variables.filter(|(name, value)| is_inherited(name, value)).collect();
    if let Some(folders) = kept.remove("LD_LIBRARY_PATH") {
        let is_steams = |folder: &Path| {
            STEAM_RUNTIME.iter().any(|mark| folder.to_string_lossy().contains(mark))
        };
        let folders = env::split_paths(&folders).filter(|folder| !is_steams(folder));
        let folders = env::join_paths(folders).unwrap_or_default();
        kept.extend((!folders.is_empty()).then(|| ("LD_LIBRARY_PATH".into(), folders)));
    }
    without_layers(kept)
}

/// Whether workers inherit this variable.
fn is_inherited(name: &str, value: &OsStr) -> bool {
    let is_for_layers = name.starts_with("VK_") && LAYER_MARKS.iter().any(|it| name.contains(it));
    // Many driconf options have no prefix.
    let is_driconf = learned::is_driconf(name)
        && value.to_str().is_some_and(learned::is_scalar)
        && !is_secret(&name.to_uppercase());
    let is_listed = DRIVER_NAMES.contains(&name) || has_prefix(name, DRIVER_PREFIXES);
    is_driconf || is_listed && !is_for_layers && !is_secret(name)
}

/// Drops the caller's variables that the layer records in a profile, unless `profile` was inferred.
/// A learned profile has all that the program had, so one that it lacks must be absent in its
/// workers too.
pub fn drop_options_unless_inferred(caller: &mut Environment, profile: &Profile) {
    let is_recorded = |name: &str, value: &OsStr| {
        value.to_str().and_then(|value| learned::learnable(name, value, &|_| true)).is_some()
    };
    caller.retain(|name, value| profile.origin == Origin::Inferred || !is_recorded(name, value));
}

/// The environment of a target that sets `variables`. From the caller's environment it takes only
/// the folder of the drivers' disk caches: even `HOME` would bring settings that change code.
pub fn of_target(variables: &Environment, startup: &Startup) -> Environment {
    let cache =
        cache_home(&inherited(startup)).map(|folder| ("XDG_CACHE_HOME".into(), folder.into()));
    without_layers(cache.into_iter().chain(variables.clone()).collect())
}

fn is_secret(name: &str) -> bool {
    let marks = |word: &str| {
        SECRET_WORDS.iter().any(|it| [Some(word), word.strip_suffix('S')].contains(&Some(*it)))
    };
    name.split('_').any(marks)
}

fn without_layers(mut kept: Environment) -> Environment {
    kept.remove("VK_LOADER_LAYERS_ALLOW");
    kept.insert("VK_LOADER_LAYERS_DISABLE".into(), "~implicit~".into());
    kept.insert("VKWARM_DISABLE".into(), "1".into());
    kept
}

fn has_prefix(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// The environment of a worker for `profile`, given the caller's.
pub fn for_worker(caller: &Environment, profile: &Profile, cache: DiskCache) -> Environment {
    let mut environment = caller.clone();
    if profile.origin == Origin::Learned {
        // A learned profile lists all of the program's options: one that it lacks must be absent
        // here too.
        environment.retain(|name, _| !options::names().any(|option| option == name));
    }
    if !matches!(cache, DiskCache::Shared) {
        environment.retain(|name, _| !has_prefix(name, &disk_cache::VARIABLE_PREFIXES));
    }
    let mut set = |name: &str, value: &dyn AsRef<OsStr>| {
        environment.insert(name.into(), value.as_ref().into());
    };
    for (name, value) in &learned::keep_learnable(&profile.options, |_| true) {
        set(name, value);
    }
    if let Some(executable) = profile.executable.as_ref().filter(|name| !name.contains('\0')) {
        set(EXECUTABLE_OVERRIDE_VARIABLE, executable);
    }
    match cache {
        DiskCache::Off => {
            disk_cache::DISABLING_VARIABLES.iter().for_each(|(name, value)| set(name, value))
        }
        DiskCache::Private(folder) => {
            disk_cache::private_variables(folder).iter().for_each(|(name, value)| set(name, value))
        }
        // Mesa 22 looks for the home folder in /etc/passwd, which the sandbox hides.
        DiskCache::Shared => cache_home(caller).iter().for_each(|home| set("XDG_CACHE_HOME", home)),
    }
    environment
}

fn path(environment: &Environment, name: &str) -> Option<PathBuf> {
    environment.get(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn cache_home(environment: &Environment) -> Option<PathBuf> {
    path(environment, "XDG_CACHE_HOME").or_else(|| Some(path(environment, "HOME")?.join(".cache")))
}

/// The folders in which drivers keep their disk caches under `environment`.
pub fn disk_cache_folders(environment: &Environment) -> Vec<PathBuf> {
    disk_cache::folders(|name| environment.get(name).cloned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn caller(variables: &[(&str, &str)]) -> Environment {
        filter(variables.iter().map(|&(name, value)| (name.into(), value.into())))
    }

    #[test]
    fn secrets_preloads_and_steams_libraries_stay_behind() {
        let libraries = env::join_paths(["/s/ubuntu12_32/steam-runtime/lib", "/opt/mesa/lib"]);
        let kept = caller(&[
            ("AWS_SECRET_ACCESS_KEY", "hush"),
            ("NVIDIA_API_KEY", "hush"),
            ("VK_ACCESS_TOKENS", "hush"),
            ("VKWARM_SIGNING_KEY", "hush"),
            ("LD_PRELOAD", "overlay.so"),
            ("LD_LIBRARY_PATH", libraries.unwrap().to_str().unwrap()),
            ("RADV_FORCE_FAMILY", "navi21"),
        ]);
        let names = ["LD_LIBRARY_PATH", "RADV_FORCE_FAMILY", "VKWARM_DISABLE"];
        assert!(kept.keys().eq(names.iter().chain(&["VK_LOADER_LAYERS_DISABLE"])));
        assert_eq!(kept["LD_LIBRARY_PATH"], "/opt/mesa/lib");
    }

    #[test]
    fn the_callers_layers_stay_behind_and_its_driconf_options_come_along() {
        let kept = caller(&[
            ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"),
            ("VK_LOADER_LAYERS_ENABLE", "*"),
            ("VK_ADD_IMPLICIT_LAYER_PATH", "/layers"),
            ("VK_KHRONOS_VALIDATION_LOG_FILENAME", "log"),
            ("__VK_LAYER_NV_optimus", "NVIDIA_only"),
            ("force_vk_vendor", "-1"),
            ("db_password", "1234"),
            ("http_proxy", "http://host"),
        ]);
        let ours = ["VKWARM_DISABLE", "VK_LOADER_LAYERS_DISABLE"];
        assert!(kept.keys().eq(ours.iter().chain(&["__VK_LAYER_NV_optimus", "force_vk_vendor"])));
    }

    #[test]
    fn a_launchs_profile_replaces_the_callers_options() {
        let options = [("radv_zero_vram".into(), "true".into())].into();
        let profile = Profile { origin: Origin::Learned, options, ..Profile::default() };
        let mut caller = caller(&[("force_vk_vendor", "-1"), ("RADV_FORCE_FAMILY", "navi21")]);
        drop_options_unless_inferred(&mut caller, &Profile::default());
        assert!(caller.contains_key("force_vk_vendor"));
        drop_options_unless_inferred(&mut caller, &profile);
        let environment = for_worker(&caller, &profile, DiskCache::Off);
        assert!(!environment.contains_key("force_vk_vendor"));
        assert_eq!(environment["radv_zero_vram"], "true");
        assert_eq!(environment["RADV_FORCE_FAMILY"], "navi21");
    }

    #[test]
    fn a_recording_sets_driver_options_and_nothing_else() {
        let options = [("RADV_PERFTEST", "cswave32"), ("LD_PRELOAD", "evil.so")];
        let options = options.map(|(name, value)| (name.into(), value.into())).into();
        let profile = Profile { origin: Origin::Learned, options, ..Profile::default() };
        let caller = caller(&[("RADV_DEBUG", "nongg")]);
        let environment = for_worker(&caller, &profile, DiskCache::Off);
        assert_eq!(environment["RADV_PERFTEST"], "cswave32");
        assert!(!environment.contains_key("LD_PRELOAD") && !environment.contains_key("RADV_DEBUG"));
        assert_eq!(for_worker(&caller, &Profile::default(), DiskCache::Off)["RADV_DEBUG"], "nongg");
    }

    #[test]
    fn only_a_shared_disk_cache_is_the_callers() {
        let caller = caller(&[("MESA_SHADER_CACHE_DIR", "/theirs"), ("HOME", "/home")]);
        let with = |cache| for_worker(&caller, &Profile::default(), cache);
        assert_eq!(with(DiskCache::Private(Path::new("/own")))["MESA_SHADER_CACHE_DIR"], "/own");
        assert!(!with(DiskCache::Off).contains_key("MESA_SHADER_CACHE_DIR"));
        let folders = disk_cache_folders(&with(DiskCache::Shared));
        assert_eq!(folders[0], Path::new("/theirs/mesa_shader_cache"));
        assert_eq!(folders[3], Path::new("/home/.cache/nvidia"));
    }
}

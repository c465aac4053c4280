//! The environment variables that steer the layer.

use std::{ffi::OsString, path::PathBuf};

/// The variables' names. A switch is on when it is set to anything but `0` or nothing.
pub mod variable {
    /// At `1`, makes the loader load the layer from an implicit manifest.
    pub const ENABLE: &str = "VKWARM_LAYER";
    /// A switch that turns the layer off, however it was asked for.
    pub const DISABLE: &str = "VKWARM_DISABLE";
    /// See [`Settings::cache`](super::Settings::cache).
    pub const CACHE: &str = "VKWARM_LAYER_CACHE";
    /// See [`Settings::launch`](super::Settings::launch).
    pub const LAUNCH: &str = "VKWARM_LAYER_LAUNCH";
    /// See [`Settings::no_record`](super::Settings::no_record).
    pub const NO_RECORD: &str = "VKWARM_LAYER_NO_RECORD";
    /// See [`Settings::tag`](super::Settings::tag).
    pub const TAG: &str = "VKWARM_LAYER_TAG";
    /// See [`Settings::ask_driver_first`](super::Settings::ask_driver_first).
    pub const ASK_DRIVER_FIRST: &str = "VKWARM_LAYER_ASK_DRIVER_FIRST";
    /// See [`Settings::quick_first`](super::Settings::quick_first).
    pub const QUICK_FIRST: &str = "VKWARM_LAYER_QUICK_FIRST";
    /// `1` or `0`: whether the layer loads results before the program asks for them. By default it
    /// does so while the machine has a CPU to spare.
    pub const LOAD_AHEAD: &str = "VKWARM_LAYER_LOAD_AHEAD";
}

/// What the layer is to do in a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The absolute path of the cache to serve from and record for. It need not exist yet.
    pub cache: Option<PathBuf>,
    /// The absolute path of an existing folder for the layer's reports.
    pub launch: Option<PathBuf>,
    /// Serve and count, but record nothing.
    pub no_record: bool,
    /// The caller's part of the generation.
    pub tag: Option<String>,
    /// Whether to ask the driver's own cache before ours, in place of the rule for that driver.
    /// The layer never turns the driver's cache off.
    pub ask_driver_first: Option<bool>,
    /// Create a miss unoptimised, and bind the optimised pipeline once the cache has its result.
    pub quick_first: bool,
}

impl Settings {
    /// The settings in an environment, or `None` where it turns the layer off.
    pub fn from_variables(get: impl Fn(&str) -> Option<OsString>) -> Option<Self> {
        let text = |name| get(name).filter(|value| !value.is_empty());
        let switch = |name| text(name).is_some_and(|value| value != "0");
        (!switch(variable::DISABLE)).then(|| Self {
            cache: text(variable::CACHE).map(PathBuf::from),
            launch: text(variable::LAUNCH).map(PathBuf::from),
            no_record: switch(variable::NO_RECORD),
            tag: text(variable::TAG).map(|tag| tag.to_string_lossy().into_owned()),
            ask_driver_first: text(variable::ASK_DRIVER_FIRST).map(|value| value != "0"),
            quick_first: switch(variable::QUICK_FIRST),
        })
    }

    /// The variables that switch the layer on with these settings. Each is always given, empty
    /// if need be, so that none is inherited from an outer launch.
    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        let switch = |on| OsString::from(if on { "1" } else { "0" });
        vec![
            (variable::ENABLE, switch(true)),
            (variable::CACHE, self.cache.clone().unwrap_or_default().into()),
            (variable::LAUNCH, self.launch.clone().unwrap_or_default().into()),
            (variable::NO_RECORD, switch(self.no_record)),
            (variable::TAG, self.tag.clone().unwrap_or_default().into()),
            (variable::ASK_DRIVER_FIRST, self.ask_driver_first.map(switch).unwrap_or_default()),
            (variable::QUICK_FIRST, switch(self.quick_first)),
        ]
    }
}

/// Whether the variable `name` selects a driver or a GPU, or steers a driver's own disk cache.
pub fn is_driver_variable(name: &str) -> bool {
    const NAMES: [&str; 13] = [
        "DRI_PRIME",
        "LD_LIBRARY_PATH",
        "MESA_VK_DEVICE_SELECT",
        "MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE",
        "RADV_FORCE_FAMILY",
        "VK_ADD_DRIVER_FILES",
        "VK_DRIVER_FILES",
        "VK_ICD_FILENAMES",
        "VK_LOADER_DRIVERS_DISABLE",
        "VK_LOADER_DRIVERS_SELECT",
        "XDG_CACHE_HOME",
        "__NV_PRIME_RENDER_OFFLOAD",
        "__VK_LAYER_NV_optimus",
    ];
    const PREFIXES: [&str; 4] =
        ["MESA_DISK_CACHE_", "MESA_GLSL_CACHE_", "MESA_SHADER_CACHE_", "__GL_SHADER_DISK_CACHE"];
    NAMES.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, OsString)]) -> Option<Settings> {
        Settings::from_variables(|name| Some(variables.iter().find(|v| v.0 == name)?.1.clone()))
    }

    #[test]
    fn settings_come_back_from_their_variables() {
        let full = Settings {
            cache: Some("/a b/game.cache".into()),
            launch: Some("/a b/launch".into()),
            no_record: true,
            tag: Some("1.2".into()),
            ask_driver_first: Some(false),
            quick_first: true,
        };
        for settings in [full, Settings::default()] {
            assert_eq!(read(&settings.variables()), Some(settings));
        }
    }

    #[test]
    fn the_off_switch_wins() {
        assert_eq!(read(&[(variable::ENABLE, "1".into()), (variable::DISABLE, "1".into())]), None);
        assert_eq!(read(&[(variable::DISABLE, "0".into())]), Some(Settings::default()));
    }
}

//! Everything that the layer reads from the program's environment variables. The settings are read
//! when an instance is created, and the rest when a device is.

use std::{collections::BTreeMap, env, path::PathBuf};

use memchr::memmem;
use vkwarm_driver::DriverEnvironment;
use vkwarm_platform::{library, this_process};
use vkwarm_programs::{Environment, Process};
use vkwarm_protocol::{
    home::Home,
    launch::{self, Settings},
};
use vkwarm_recipe::options::{
    self,
    learned::{self, Term},
};

/// How the file names of Mesa's Vulkan drivers begin.
const MESA_DRIVERS: &str = "libvulkan_";

/// The settings that `vkwarm run` or the user gave, or `None` if the layer is turned off.
pub fn settings() -> Option<Settings> {
    Settings::from_variables(|name| env::var_os(name))
}

/// Whether the variables turn the layer on by themselves, without `vkwarm setup`.
pub fn asks_for_layer() -> bool {
    let names_it = |name| env::var(name).is_ok_and(|layers| layers.contains(launch::LAYER_NAME));
    env::var_os(launch::variable::ENABLE).is_some_and(|value| value == "1")
        || ["VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE"].into_iter().any(names_it)
}

/// The folders of vkwarm's files.
pub fn home() -> Option<Home> {
    Home::find().ok()
}

/// The user's own home folder, or an empty path.
pub fn users_home() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

/// Calls `work` with this process's variables and working folder.
pub fn with<T>(work: impl FnOnce(Environment) -> T) -> T {
    let working_folder = &env::current_dir().unwrap_or_default();
    work(Environment { variable: &|name| env::var_os(name), working_folder })
}

/// The program that this process stands for.
pub fn process() -> Process {
    let executable = env::current_exe().unwrap_or_default();
    with(|environment| Process::new(&this_process::arguments(), &executable, environment))
}

/// Whether to load ahead always or never, if the user has said so.
pub fn loads_ahead() -> Option<bool> {
    env::var_os(launch::variable::LOAD_AHEAD)
        .filter(|value| !value.is_empty())
        .map(|value| value != "0")
}

/// What the environment tells the drivers, for the device's variant.
pub fn of_drivers() -> DriverEnvironment {
    DriverEnvironment::read()
}

/// The variables that select a driver or its cache folder, for the device's report.
pub fn driver_variables() -> BTreeMap<String, String> {
    let text = env::vars_os().filter_map(|(k, v)| k.into_string().ok().zip(v.into_string().ok()));
    text.filter(|(name, _)| launch::is_driver_variable(name)).collect()
}

/// The driver options for the device's profile: the variables that may be learned, and that a
/// loaded driver declares.
///
/// No call lists a driver's options, but each option's name is among the library's constants. Those
/// are searched only for a variable that looks like an option and is not on the allowlist.
pub fn driver_options() -> BTreeMap<String, String> {
    learned::keep_learnable(options::process_variables(), |term| {
        library::any_read_only_segment(MESA_DRIVERS, |constants| declares(constants, term))
    })
}

/// Whether `term` is among the `constants` of one segment of a driver.
fn declares(constants: &[u8], term: Term) -> bool {
    match term {
        // A segment's first string has no zero before it.
        Term::Driconf(name) => memmem::find_iter(constants, &format!("{name}\0"))
            .any(|start| start == 0 || constants[start - 1] == 0),
        // The compilers that are written in Rust have no zeros around their strings.
        Term::Other(text) => memmem::find(constants, text.as_bytes()).is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driconf_name_is_a_whole_string_wherever_it_stands() {
        let found = ["a_first", "a_last", "first", "a_las"]
            .map(|name| declares(b"a_first\0a_last\0", Term::Driconf(name)));
        assert_eq!(found, [true, true, false, false]);
    }
}

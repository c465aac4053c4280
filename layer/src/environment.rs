//! Everything that the layer reads from the program's environment variables. The settings are read
//! when an instance is created, and the rest when a device is.

use std::{collections::BTreeMap, env};

use memchr::memmem;
use vkwarm_driver::DriverEnvironment;
use vkwarm_platform::library;
use vkwarm_protocol::launch::{self, Settings};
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

//! The worker's environment variables, which are read once, at its entry.

use std::{env, ffi::OsString};

use vkwarm_driver::DriverEnvironment;

/// The environment variables that the process started with.
pub struct Environment {
    variables: Vec<(OsString, OsString)>,
    /// What those variables tell the drivers.
    pub(crate) driver: DriverEnvironment,
}

impl Environment {
    /// Reads this process's environment.
    pub fn read() -> Self {
        Self { variables: env::vars_os().collect(), driver: DriverEnvironment::read() }
    }

    /// The value of the variable called `name`.
    pub(crate) fn get(&self, name: &str) -> Option<OsString> {
        self.variables.iter().find(|(known, _)| known == name).map(|(_, value)| value.clone())
    }
}

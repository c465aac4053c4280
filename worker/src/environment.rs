//! The worker's environment variables, which are read once, at its entry.
#![allow(unsafe_code)]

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

    /// Unsets the variables whose names are `wanted`, so that a driver does not see them. They are
    /// set again when the result is dropped.
    ///
    /// # Safety
    /// No other thread may use the environment now, nor when the result is dropped.
    pub(crate) unsafe fn hide(&self, wanted: impl Fn(&str) -> bool) -> HiddenVariables {
        let named = self.variables.iter().filter_map(|(name, value)| Some((name.to_str()?, value)));
        let hidden = named.filter(|(name, _)| wanted(name));
        let hidden: Vec<_> = hidden.map(|(name, value)| (name.to_owned(), value.clone())).collect();
        // SAFETY: the caller guarantees that no other thread uses the environment.
        hidden.iter().for_each(|(name, _)| unsafe { env::remove_var(name) });
        HiddenVariables(hidden)
    }
}

/// Environment variables that are unset until this is dropped.
pub struct HiddenVariables(Vec<(String, OsString)>);

impl HiddenVariables {
    /// Whether none was set.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the name of any that was set is `wanted`.
    pub fn has_any(&self, wanted: impl Fn(&str) -> bool) -> bool {
        self.0.iter().any(|(name, _)| wanted(name))
    }
}

impl Drop for HiddenVariables {
    fn drop(&mut self) {
        // SAFETY: the promise made to `hide`.
        self.0.iter().for_each(|(name, value)| unsafe { env::set_var(name, value) });
    }
}

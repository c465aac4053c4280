//! Changing this process's environment variables for a time.
#![allow(unsafe_code)]

use std::ffi::OsString;

/// Environment variables that are unset until this is dropped.
pub struct HiddenVariables(Vec<(String, OsString)>);

impl HiddenVariables {
    /// Unsets the variables whose names are `wanted`.
    ///
    /// # Safety
    /// No other thread may use the environment now, nor when the result is dropped.
    pub unsafe fn hide(wanted: impl Fn(&str) -> bool) -> Self {
        let named =
            std::env::vars_os().filter_map(|(name, it)| Some((name.into_string().ok()?, it)));
        let set: Vec<_> = named.filter(|(name, _)| wanted(name)).collect();
        // SAFETY: the caller's promise.
        set.iter().for_each(|(name, _)| unsafe { std::env::remove_var(name) });
        Self(set)
    }

    /// Whether no variable was hidden.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the name of any hidden variable is `wanted`.
    pub fn has_any(&self, wanted: impl Fn(&str) -> bool) -> bool {
        self.0.iter().any(|(name, _)| wanted(name))
    }
}

impl Drop for HiddenVariables {
    fn drop(&mut self) {
        // SAFETY: the promise made to `hide`.
        self.0.iter().for_each(|(name, value)| unsafe { std::env::set_var(name, value) });
    }
}

//! Linux has no registry.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use crate::types::RegistryData;

/// A value of the registry, which need not exist.
pub enum Value {}

impl Value {
    /// `None`: every path is that of a file.
    pub fn at(_path: &Path) -> Option<Self> {
        None
    }

    /// What it holds, if it exists.
    pub fn read(&self) -> io::Result<Option<RegistryData>> {
        match *self {}
    }

    /// Sets it to `data`, or removes it.
    pub fn write(&self, _data: Option<RegistryData>) -> io::Result<()> {
        match *self {}
    }
}

/// `None`: the loader finds a manifest by its folder.
pub fn layer_path(_manifest: &Path, _for_all_users: bool) -> Option<PathBuf> {
    None
}

/// `false`: the loader follows its variables in root's programs too.
pub fn is_layer_hidden(_manifest_name: &str) -> bool {
    false
}

/// `None`: files start programs at login.
pub fn login_entry(_name: &str, _command: &[OsString]) -> Option<(PathBuf, String)> {
    None
}

//! What a process was started with. The program reads it once, at its entry.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    path::PathBuf,
};
use vkwarm_protocol::loader_paths::LinkFolders;

/// A process's environment variables, executable and working folder.
#[derive(Clone, Debug, Default)]
pub struct Startup {
    /// The environment variables, by name.
    pub variables: BTreeMap<OsString, OsString>,
    /// The `vkwarm` executable, with links followed. The worker and the layer are beside it.
    pub executable: PathBuf,
    /// The folder that relative paths start from.
    pub working_folder: PathBuf,
    /// Where links can be made to folders whose paths the Vulkan loader cannot use.
    pub link_folders: LinkFolders,
}

impl Startup {
    /// The value of the environment variable `name`.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        self.variables.get(OsStr::new(name)).cloned()
    }

    /// The value of the environment variable `name`, unless it is empty.
    pub fn non_empty_variable(&self, name: &str) -> Option<OsString> {
        self.variable(name).filter(|value| !value.is_empty())
    }
}

//! What a process was started with. The program reads it once, at its entry.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    path::PathBuf,
};
use vkwarm_platform::{os_str, user};
use vkwarm_programs::Environment;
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
        let is_it = |known: &OsStr| os_str::is_same_variable(known, name.as_ref());
        self.variables.iter().find(|(known, _)| is_it(known)).map(|(_, value)| value.clone())
    }

    /// The user's own home folder.
    pub fn users_home(&self) -> PathBuf {
        self.variable(user::HOME_VARIABLE).unwrap_or_default().into()
    }

    /// The folder in which programs keep this user's settings.
    pub fn config_home(&self) -> PathBuf {
        self.base_folder("XDG_CONFIG_HOME", ".config")
    }

    /// The folder in which programs keep this user's data.
    pub fn data_home(&self) -> PathBuf {
        self.base_folder("XDG_DATA_HOME", ".local/share")
    }

    fn base_folder(&self, variable: &str, in_home: &str) -> PathBuf {
        let named =
            self.variable(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
        named.unwrap_or_else(|| self.users_home().join(in_home))
    }

    /// Calls `work` with the variables and the working folder.
    pub fn with_environment<T>(&self, work: impl FnOnce(Environment) -> T) -> T {
        let variable = |name: &str| self.variable(name);
        work(Environment { variable: &variable, working_folder: &self.working_folder })
    }

    /// The value of the environment variable `name`, unless it is empty.
    pub fn non_empty_variable(&self, name: &str) -> Option<OsString> {
        self.variable(name).filter(|value| !value.is_empty())
    }
}

//! The variables and the working folder that give a command line its meaning.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use vkwarm_platform::file;

use crate::{command_line::Invocation, wine_path};

/// The environment of a command or a process.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    /// Looks up an environment variable.
    pub variable: &'a dyn Fn(&str) -> Option<OsString>,
    /// The folder that relative paths start from.
    pub working_folder: &'a Path,
}

impl Environment<'_> {
    /// The value of the variable `name` as text, unless it is empty.
    pub fn text(&self, name: &str) -> Option<String> {
        let value = (self.variable)(name).filter(|value| !value.is_empty())?;
        Some(value.to_string_lossy().into_owned())
    }

    /// The executable that `word` names, as a shell would find it.
    pub fn executable(&self, word: &OsStr) -> Option<PathBuf> {
        which::which_in(word, (self.variable)("PATH"), self.working_folder).ok()
    }

    /// How `command` starts its game, if it names one.
    pub fn invocation(&self, command: &[OsString]) -> Option<Invocation> {
        Invocation::find(command, |word| self.executable(word).is_some())
    }

    /// The file that `invocation` runs. It need not exist.
    pub fn file_of(&self, invocation: &Invocation) -> PathBuf {
        if invocation.is_windows && !cfg!(windows) {
            return wine_path::locate(invocation, self.working_folder, self.variable);
        }
        let mut folder = self.working_folder.to_owned();
        folder.extend(&invocation.folders);
        let (there, in_folder) =
            (Environment { working_folder: &folder, ..*self }, folder.join(&invocation.program));
        // Windows looks in the working folder before it searches `PATH`.
        let first =
            invocation.is_windows.then(|| there.executable(in_folder.as_os_str())).flatten();
        let path = first.or_else(|| there.executable(&invocation.program)).unwrap_or(in_folder);
        file::real_path(&path).unwrap_or(path)
    }
}

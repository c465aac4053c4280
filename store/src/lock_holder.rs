//! The process that holds a lock, as messages name it.

use std::{fmt, path::Path};

use vkwarm_platform::{file, process};

/// How many of a holder's arguments are shown.
const MAX_ARGUMENTS_SHOWN: usize = 4;

/// The id and the command of the process that holds a lock, if it can be seen from here.
#[derive(Clone, Debug)]
pub struct LockHolder(Option<(u32, String)>);

impl LockHolder {
    /// The present holder of the lock on the file or folder at `path`.
    pub fn of(path: &Path) -> Self {
        Self(file::lock_holder(path).map(|id| (id, command(&process::arguments(id)))))
    }
}

/// The program's file name, and its first arguments for as long as they are plain words. A URL or a
/// path may hold a secret.
fn command(arguments: &[String]) -> String {
    let is_plain = |word: &&str| word.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it));
    let mut words = arguments.iter().map(String::as_str);
    let program = words.next().and_then(|path| Path::new(path).file_name()?.to_str());
    let shown = words.take(MAX_ARGUMENTS_SHOWN).take_while(is_plain);
    Vec::from_iter(program.into_iter().chain(shown)).join(" ")
}

impl fmt::Display for LockHolder {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Some((id, command)) => write!(out, "process {id} (`{command}`)"),
            None => out.write_str("another process"),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_is_shown_up_to_its_first_url() {
        let arguments = ["/bin/vkwarm", "pull", "--json", "https://me:secret@host/", "more"];
        assert_eq!(super::command(&arguments.map(String::from)), "vkwarm pull --json");
    }
}

//! The facts about a program that the rules ask for.

use std::{
    cell::OnceCell,
    fs,
    path::{Path, PathBuf},
};

/// How many folders are looked in, from the program's own upwards. Unreal's executables lie three
/// below the game's top folder.
const MAX_FOLDERS: usize = 4;
/// How many entries of one folder are read.
const MAX_ENTRIES: usize = 4096;
/// The names of folders that hold many games or programs, where the search ends.
const SHARED_FOLDERS: [&str; 9] = [
    "common",
    "Games",
    "games",
    "Downloads",
    "drive_c",
    "Program Files",
    "Program Files (x86)",
    "opt",
    "tmp",
];

/// A program that is to be covered or left alone.
#[derive(Debug, Default)]
pub struct Subject {
    /// What the program is called: its file's name, the name that it was started by, and the app
    /// that a launcher's variables give.
    pub names: Vec<String>,
    /// The program's file.
    pub path: PathBuf,
    /// The engine's name in its `VkApplicationInfo`.
    pub engine: Option<String>,
    /// The user's home folder, which is no game's own.
    pub users_home: PathBuf,
    nearby_files: OnceCell<Vec<String>>,
}

impl Subject {
    /// The program at `path`, which also goes by `names`.
    pub fn new(path: PathBuf, mut names: Vec<String>, users_home: PathBuf) -> Self {
        names.extend(path.file_name().map(|name| name.to_string_lossy().into_owned()));
        Self { names, path, users_home, ..Self::default() }
    }

    /// The names in the program's folder, and in the folders above it that are the game's own.
    pub(super) fn nearby_files(&self) -> &[String] {
        self.nearby_files.get_or_init(|| {
            let is_own = |folder: &&Path| {
                !SHARED_FOLDERS.iter().any(|name| folder.ends_with(name))
                    && !self.users_home.starts_with(folder)
                    && !folder.starts_with("/usr")
                    && folder.parent().is_some()
            };
            let folders = self.path.ancestors().skip(1).take(MAX_FOLDERS).take_while(is_own);
            let entries =
                folders.flat_map(|it| fs::read_dir(it).into_iter().flatten().take(MAX_ENTRIES));
            entries
                .flatten()
                .map(|entry| entry.file_name().to_string_lossy().into_owned())
                .collect()
        })
    }
}

//! The facts about a program that the rules ask for.

use std::{
    cell::OnceCell,
    collections::VecDeque,
    fs,
    path::{Path, PathBuf},
};

/// How many folders are looked in, from the program's own upwards. Unreal's executables lie three
/// below the game's top folder.
const MAX_FOLDERS: usize = 4;
/// How many folders below a launcher are looked in, the nearest first.
const MAX_SUBFOLDERS: usize = 1000;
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

    /// Has the folders below the program's count as nearby too. That is for a program which may only
    /// start the game, as a launcher in the game's top folder does.
    pub fn with_subfolders(mut self) -> Self {
        let mut names = self.nearby_files().to_vec();
        let mut waiting =
            VecDeque::from_iter(self.own_folders().next().map(|it| (it.to_owned(), 0)));
        for _ in 0..MAX_SUBFOLDERS {
            let Some((folder, depth)) = waiting.pop_front() else { break };
            for entry in fs::read_dir(folder).into_iter().flatten().take(MAX_ENTRIES).flatten() {
                names.push(entry.file_name().to_string_lossy().into_owned());
                let is_followed =
                    depth < MAX_FOLDERS && entry.file_type().is_ok_and(|it| it.is_dir());
                waiting.extend(is_followed.then(|| (entry.path(), depth + 1)));
            }
        }
        self.nearby_files = names.into();
        self
    }

    /// The program's folder and those above it, as far as they are the game's own.
    fn own_folders(&self) -> impl Iterator<Item = &Path> {
        let is_own = |folder: &&Path| {
            !SHARED_FOLDERS.iter().any(|name| folder.ends_with(name))
                && !self.users_home.starts_with(folder)
                && !folder.starts_with("/usr")
                && folder.parent().is_some()
        };
        self.path.ancestors().skip(1).take(MAX_FOLDERS).take_while(is_own)
    }

    /// The names in the program's folder, and in the folders above it that are the game's own.
    pub(super) fn nearby_files(&self) -> &[String] {
        self.nearby_files.get_or_init(|| {
            let entries = self
                .own_folders()
                .flat_map(|it| fs::read_dir(it).into_iter().flatten().take(MAX_ENTRIES));
            entries
                .flatten()
                .map(|entry| entry.file_name().to_string_lossy().into_owned())
                .collect()
        })
    }
}

//! Which app a Windows program is. Many games are called `game.exe`, so each app belongs to the one
//! executable that was first launched under its name. [`claims`](super::claims) keeps that on disk.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use vkwarm_recipe::Hash;

use crate::wine_path::lower_case;

/// How many hexadecimal digits tell an app from others of its name.
const SUFFIX_DIGITS: usize = 6;

/// A Windows program's file, with the hashes by which it is recognised after a move.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Executable {
    /// Its path, as [`locate`](crate::wine_path::locate) gives it.
    #[serde(with = "vkwarm_protocol::path_bytes")]
    pub path: PathBuf,
    /// A hash of its size and its first bytes. `None` if the file was not found.
    pub content: Option<Hash>,
    /// A hash of its folder's inode number and time of creation, which a rename keeps. `None` if
    /// the file system does not tell.
    pub folder: Option<Hash>,
}

/// An app, and the executable that it belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    /// The app's name.
    pub app: String,
    /// The executable, as it was at its last launch.
    pub executable: Executable,
}

/// The app of `executable`, whose command calls it `name`. `apps` are all that exist, claimed or not.
pub fn app_of(
    name: &str,
    executable: &Executable,
    claims: &[Claim],
    apps: &BTreeSet<String>,
    exists: impl Fn(&Path) -> bool,
) -> String {
    let in_place = claims.iter().find(|claim| claim.executable.path == executable.path);
    let moved = || claims.iter().find(|claim| has_moved(&claim.executable, executable, &exists));
    if let Some(claim) = in_place.or_else(moved) {
        return claim.app.clone();
    }
    // A mistyped path must not take an app from the game that was meant.
    let stands =
        |claim: &&Claim| claim.executable.content.is_some() || executable.content.is_none();
    let taken: BTreeSet<_> = claims.iter().filter(stands).map(|claim| &*claim.app).collect();
    let is_namesake = |app: &str| app.to_lowercase() == name.to_lowercase();
    if apps.contains(name) && !taken.contains(name) {
        return name.into();
    }
    if !taken.iter().any(|app| is_namesake(app)) {
        return apps.iter().find(|app| is_namesake(app)).map_or(name, String::as_str).into();
    }
    let suffixed = |attempt: u32| {
        let hash = Hash::of_value(&(executable.path.as_os_str().as_encoded_bytes(), attempt));
        format!("{}-{}", name.to_lowercase(), &hash.to_string()[..SUFFIX_DIGITS])
    };
    (0..).map(suffixed).find(|app| !taken.contains(&**app)).expect("few names are taken")
}

/// Whether `new` is the program that was `old`. Equal content alone does not show it, as all games
/// of one engine can have the same executable.
fn has_moved(old: &Executable, new: &Executable, exists: impl Fn(&Path) -> bool) -> bool {
    let file_name = |it: &Executable| it.path.file_name().map(lower_case);
    let folder_name = |it: &Executable| it.path.parent()?.file_name().map(lower_case);
    let was_renamed = new.folder.is_some() && old.folder == new.folder;
    let is_a_copy =
        new.content.is_some() && old.content == new.content && folder_name(old) == folder_name(new);
    file_name(old) == file_name(new) && (was_renamed || is_a_copy && !exists(&old.path))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An executable whose content and folder are told by a number; 0 is for one that is not found.
    fn executable(path: &str, content: u8, folder: u8) -> Executable {
        let hash = |number| (number > 0).then_some(Hash([number; 16]));
        Executable { path: path.into(), content: hash(content), folder: hash(folder) }
    }

    #[derive(Default)]
    struct Apps {
        claims: Vec<Claim>,
        names: BTreeSet<String>,
        is_everything_gone: bool,
    }

    impl Apps {
        fn existing(names: &[&str]) -> Self {
            Self { names: names.iter().map(|&name| name.into()).collect(), ..Self::default() }
        }

        fn launch(&mut self, name: &str, executable: Executable) -> String {
            let exists = |_: &Path| !self.is_everything_gone;
            let app = app_of(name, &executable, &self.claims, &self.names, exists);
            self.claims.retain(|claim| claim.app != app);
            self.claims.push(Claim { app: app.clone(), executable });
            self.names.insert(app.clone());
            app
        }
    }

    #[test]
    fn the_first_game_keeps_the_name_and_the_others_get_suffixes_that_last() {
        let mut apps = Apps::default();
        let games = [("/a/game.exe", 1), ("/b/game.exe", 2), ("/c/game.exe", 3)];
        let mut launch_all =
            |name| games.map(|(path, it)| apps.launch(name, executable(path, 9, it)));
        let [a, b, c] = launch_all("Game.exe");
        assert_eq!(a, "Game.exe");
        assert!(b.starts_with("game.exe-") && c.starts_with("game.exe-") && b != c);
        assert_eq!(launch_all("GAME.EXE"), [a, b, c]);
    }

    #[test]
    fn an_existing_app_goes_to_the_first_game_in_any_letter_case() {
        let mut apps = Apps::existing(&["GAME.EXE", "Game.exe"]);
        assert_eq!(apps.launch("game.exe", executable("/a/game.exe", 1, 1)), "GAME.EXE");
        assert!(apps.launch("game.exe", executable("/b/game.exe", 2, 2)).starts_with("game.exe-"));
        assert_eq!(apps.launch("Game.exe", executable("/c/Game.exe", 3, 3)), "Game.exe");
    }

    #[test]
    fn a_moved_game_keeps_its_app_and_another_does_not_inherit_it() {
        for (is_gone, new, is_same) in [
            (true, executable("/renamed/game.exe", 2, 1), true),
            (true, executable("/disk/a/game.exe", 1, 2), true),
            (false, executable("/copy/a/game.exe", 1, 2), false),
            (true, executable("/same-engine/game.exe", 1, 2), false),
            (true, executable("/disk/a/game.exe", 2, 2), false),
        ] {
            let mut apps = Apps { is_everything_gone: is_gone, ..Apps::default() };
            apps.launch("game.exe", executable("/a/game.exe", 1, 1));
            assert_eq!(apps.launch("game.exe", new.clone()) == "game.exe", is_same, "{new:?}");
        }
    }

    #[test]
    fn two_programs_of_one_folder_are_two_apps() {
        let mut apps = Apps::default();
        apps.launch("game.exe", executable("/a/game.exe", 1, 1));
        assert_eq!(apps.launch("editor.exe", executable("/a/editor.exe", 1, 1)), "editor.exe");
    }

    #[test]
    fn a_new_game_in_a_moved_games_old_place_gets_another_suffix() {
        let mut apps = Apps::default();
        apps.launch("game.exe", executable("/a/game.exe", 1, 1));
        let moved = apps.launch("game.exe", executable("/b/game.exe", 2, 2));
        assert_eq!(apps.launch("game.exe", executable("/c/game.exe", 2, 2)), moved);
        assert_ne!(apps.launch("game.exe", executable("/b/game.exe", 3, 3)), moved);
    }

    #[test]
    fn a_path_that_was_not_found_holds_a_name_only_against_its_like() {
        let mut apps = Apps::existing(&["game.exe"]);
        assert_eq!(apps.launch("game.exe", executable("/typo/game.exe", 0, 0)), "game.exe");
        assert_ne!(apps.launch("game.exe", executable("/unseen/game.exe", 0, 0)), "game.exe");
        assert_eq!(apps.launch("game.exe", executable("/a/game.exe", 1, 1)), "game.exe");
    }
}

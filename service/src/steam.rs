//! Where Steam keeps the pipelines that it has recorded or downloaded.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::{Component, Path, PathBuf},
};

use vkwarm_platform::os_str;
use vkwarm_programs::app_name::steam_id;
use vkwarm_store::Startup;

const DUMP_PATH: &str = "STEAM_FOSSILIZE_DUMP_PATH";
const READ_ONLY_PATHS: &str = "STEAM_FOSSILIZE_DUMP_PATH_READ_ONLY";
/// The programs that start Steam's container.
const CONTAINER_PROGRAMS: [&str; 4] =
    ["_v2-entry-point", "pressure-vessel-wrap", "scout-on-soldier-entry-point-v2", "umu-run"];

/// Whether `command` runs its game in Steam's container.
pub fn has_container(command: &[OsString]) -> bool {
    command.iter().any(|word| CONTAINER_PROGRAMS.iter().any(|name| Path::new(word).ends_with(name)))
}

/// Each game's app name and its part of `input`, if that is a `shadercache` folder or lies in one.
///
/// Any folder on the way may be a link to one of another name, so the path counts both as it was
/// typed and with its links followed.
pub fn games_in(input: &Path, startup: &Startup) -> Option<Vec<(String, PathBuf)>> {
    let real = fs::canonicalize(input).ok()?;
    let spellings = [as_typed(input, startup), Some(real.clone())];
    spellings.into_iter().flatten().find_map(|path| {
        if is_shadercache(&path) {
            let folders = contents(&real).into_iter().filter(|folder| folder.is_dir());
            let games = Vec::from_iter(folders.filter_map(|it| Some((game_of(&it)?, it))));
            return (!games.is_empty()).then_some(games);
        }
        let is_a_games = |folder: &&Path| folder.parent().is_some_and(is_shadercache);
        let app = path.ancestors().filter(|it| game_of(it).is_some()).find(is_a_games)?;
        Some(vec![(game_of(app)?, real.clone())])
    })
}

fn game_of(folder: &Path) -> Option<String> {
    steam_id::app_name(folder.file_name()?.to_str()?)
}

/// Whether `folder` is called `shadercache`, or has nothing but games' folders as Steam fills them.
fn is_shadercache(folder: &Path) -> bool {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    if name(folder) == "shadercache" {
        return true;
    }
    let mut entries = contents(folder);
    entries.retain(|entry| !name(entry).starts_with('.') && name(entry) != "lost+found");
    let has_archives =
        |game: &PathBuf| contents(game).iter().any(|it| name(it).starts_with("fozpipelinesv"));
    entries.iter().all(|it| name(it).parse::<u64>().is_ok()) && entries.iter().any(has_archives)
}

/// `input` as an absolute path, with the links in it and in the shell's working folder kept.
fn as_typed(input: &Path, startup: &Startup) -> Option<PathBuf> {
    let is_current =
        |it: &PathBuf| fs::canonicalize(it).is_ok_and(|it| it == startup.working_folder);
    let working = startup.variable("PWD").map(PathBuf::from).filter(is_current).unwrap_or_default();
    let whole = startup.working_folder.join(working).join(input);
    whole.components().try_fold(PathBuf::new(), |path, component| match component {
        Component::ParentDir => fs::canonicalize(path.join(component)).ok(),
        _ => Some(path.join(component)),
    })
}

/// The files and folders that hold Steam's archives of the game being launched.
pub fn archives(startup: &Startup) -> Vec<PathBuf> {
    let dump = startup.variable(DUMP_PATH).map(PathBuf::from);
    archives_of(dump.as_deref(), &startup.variable(READ_ONLY_PATHS).unwrap_or_default())
}

/// The archives that Steam's two variables name. `dump` is the prefix of the paths of Steam's files
/// and "bucket" folders, and `read_only` is a list of further files.
fn archives_of(dump: Option<&Path>, read_only: &OsStr) -> Vec<PathBuf> {
    let folder = dump.and_then(Path::parent);
    let mut found = folder.map(contents).unwrap_or_default();
    let start = dump.map_or(&[][..], |dump| dump.as_os_str().as_encoded_bytes());
    found.retain(|path| path.as_os_str().as_encoded_bytes().starts_with(start));
    let file = |listed: &[u8]| {
        // What lies in a bucket folder comes with that folder.
        let path = match listed.strip_prefix(b"$bucketdir/") {
            Some(name) => folder?.join(os_str::from_bytes(name)),
            None => os_str::from_vec(listed.into()).into(),
        };
        path.is_file().then_some(path)
    };
    for listed in read_only.as_encoded_bytes().split(|&byte| byte == b';') {
        // A colon separates entries too, unless it is part of a path.
        match file(listed) {
            Some(path) => found.push(path),
            None => found.extend(listed.split(|&byte| byte == b':').filter_map(file)),
        }
    }
    found
}

fn contents(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    fn games_in(input: &Path) -> Option<Vec<(String, PathBuf)>> {
        super::games_in(input, &Startup::default())
    }

    #[test]
    #[cfg(unix)]
    fn a_launch_finds_its_dumps_buckets_and_read_only_archives() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        fs::create_dir(at("run.00ff")).unwrap();
        for name in ["run.ab.1.foz", "shared.foz", "other.foz", "unrelated.foz"] {
            fs::write(at(name), "").unwrap();
        }
        let list = format!("$bucketdir/shared.foz;{}:/missing.foz", at("other.foz").display());
        let expected = ["run.00ff", "run.ab.1.foz", "shared.foz", "other.foz"].map(at);
        assert_eq!(archives_of(Some(&at("run")), list.as_ref()), expected);
        assert!(archives_of(None, "".as_ref()).is_empty());

        let odd = folder.path().join(os_str::from_bytes(b"a:\xe9.foz"));
        fs::write(&odd, "").unwrap();
        assert_eq!(archives_of(None, odd.as_os_str()), [odd]);
    }

    #[test]
    fn a_shadercache_folder_is_split_by_game() {
        let root = tempfile::tempdir().unwrap();
        let cache = root.path().canonicalize().unwrap().join("shadercache");
        for game in ["570", "0", "notes"] {
            fs::create_dir_all(cache.join(game)).unwrap();
        }
        let expected = Some(vec![("steam-570".into(), cache.join("570"))]);
        assert_eq!(games_in(&cache), expected);
        assert_eq!(games_in(&cache.join("570")), expected);
        assert_eq!(games_in(root.path()), None);
    }

    #[test]
    fn a_folder_of_another_name_is_a_shadercache_only_if_it_holds_nothing_else() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("570/captures")).unwrap();
        assert_eq!(games_in(&root), None);
        fs::create_dir(root.join("570/fozpipelinesv6")).unwrap();
        assert_eq!(games_in(&root), Some(vec![("steam-570".into(), root.join("570"))]));
        fs::write(root.join("mine.foz"), "").unwrap();
        assert_eq!(games_in(&root), None);
    }
}

//! Where Steam keeps the pipelines that it has recorded or downloaded.

use std::{
    env, fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

const DUMP_PATH: &str = "STEAM_FOSSILIZE_DUMP_PATH";
const READ_ONLY_PATHS: &str = "STEAM_FOSSILIZE_DUMP_PATH_READ_ONLY";

/// The app name for a Steam id. Zero is what games that are not Steam's get.
pub fn app_name(id: &str) -> Option<String> {
    id.parse::<std::num::NonZeroU64>().ok().map(|id| format!("steam-{id}"))
}

/// Each game's app name and folder, if `folder` is a `shadercache` folder or one game's in it.
pub fn games_in(folder: &Path) -> Option<Vec<(String, PathBuf)>> {
    let real = fs::canonicalize(folder).ok()?;
    let is_shadercache = |path: &Path| {
        [folder, path].iter().any(|path| path.file_name().is_some_and(|name| name == "shadercache"))
    };
    let game = |path: PathBuf| Some((app_name(path.file_name()?.to_str()?)?, path));
    let games: Vec<_> = if is_shadercache(&real) {
        contents(&real).into_iter().filter(|path| path.is_dir()).filter_map(game).collect()
    } else {
        real.parent().filter(|parent| is_shadercache(parent))?;
        game(real).into_iter().collect()
    };
    (!games.is_empty()).then_some(games)
}

/// The files and folders that hold Steam's archives of the game being launched.
pub fn archives() -> Vec<PathBuf> {
    let dump = env::var_os(DUMP_PATH).map(PathBuf::from);
    archives_of(dump.as_deref(), &env::var(READ_ONLY_PATHS).unwrap_or_default())
}

/// `dump` is the start of the names of Steam's files, and of its "bucket" folders.
fn archives_of(dump: Option<&Path>, read_only: &str) -> Vec<PathBuf> {
    let folder = dump.and_then(Path::parent);
    let mut found = folder.map(contents).unwrap_or_default();
    let start = dump.map_or(&[][..], |dump| dump.as_os_str().as_bytes());
    found.retain(|path| path.as_os_str().as_bytes().starts_with(start));
    for listed in read_only.split([';', ':']) {
        // What lies in a bucket folder comes with that folder.
        let path = match listed.strip_prefix("$bucketdir/") {
            Some(name) => folder.map(|folder| folder.join(name)),
            None => Some(listed.into()),
        };
        found.extend(path.filter(|path| path.is_file()));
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

    #[test]
    fn a_launch_finds_its_dumps_buckets_and_read_only_archives() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        fs::create_dir(at("run.00ff")).unwrap();
        for name in ["run.ab.1.foz", "shared.foz", "other.foz", "unrelated.foz"] {
            fs::write(at(name), "").unwrap();
        }
        let list = format!("$bucketdir/shared.foz;{}:/missing.foz", at("other.foz").display());
        let expected = ["run.00ff", "run.ab.1.foz", "shared.foz", "other.foz"].map(at);
        assert_eq!(archives_of(Some(&at("run")), &list), expected);
        assert!(archives_of(None, "").is_empty());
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
}

//! The file that a Windows program's path means under Wine: by drive letter, and in any letter case.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
};

use vkwarm_platform::os_str;

use crate::command_line::Invocation;

/// What Wine and `cmd.exe` add to a program's name that has no ending.
const IMPLIED_ENDINGS: [&str; 3] = ["", ".exe", ".bat"];

/// The file that `invocation` runs when it starts in `folder`. Every spelling gives the same path.
/// The part of it that does not exist is in lower case.
pub fn locate(
    invocation: &Invocation,
    folder: &Path,
    variable: impl Fn(&str) -> Option<OsString>,
) -> PathBuf {
    let set = |name| variable(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let home = set("HOME").unwrap_or_default();
    let prefix = (invocation.wine_prefix.as_deref().map(|prefix| expand_home(prefix, &home)))
        .or_else(|| set("WINEPREFIX"))
        .or_else(|| Some(set("STEAM_COMPAT_DATA_PATH")?.join("pfx")))
        .unwrap_or_else(|| home.join(".wine"));
    let resolve =
        |from: &Path, word: &OsStr| resolve(from, expand_home(word, &home).as_os_str(), &prefix);
    let folder =
        invocation.folders.iter().fold(folder.into(), |from: PathBuf, to| resolve(&from, to));
    let with_ending = |ending: &str| {
        let mut word = invocation.program.clone();
        word.push(ending);
        resolve(&folder, &word)
    };
    let found = IMPLIED_ENDINGS.into_iter().map(with_ending).find(|path| path.is_file());
    let path = found.unwrap_or_else(|| with_ending(""));
    // The file itself may be a link to an engine that several games share, so it is not followed.
    let real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    real().unwrap_or(path)
}

/// Replaces a leading `~` or `$HOME` in `word`. A script for `sh -c` is read before its shell has
/// done so.
fn expand_home(word: &OsStr, home: &Path) -> PathBuf {
    let rest =
        ["~", "$HOME", "${HOME}"].iter().find_map(|it| Path::new(word).strip_prefix(it).ok());
    rest.map_or_else(|| word.into(), |rest| home.join(rest))
}

/// Resolves `word`, a Unix or a Windows path, for a process whose working folder is `from`.
fn resolve(from: &Path, word: &OsStr, prefix: &Path) -> PathBuf {
    if from.join(word).exists() {
        return from.join(word);
    }
    let bytes = word.as_encoded_bytes();
    let bytes = [&br"\\?\unix"[..], br"\\?\"]
        .iter()
        .find_map(|it| bytes.strip_prefix(*it))
        .unwrap_or(bytes);
    let (start, rest) = match bytes {
        [letter, b':', rest @ ..] if letter.is_ascii_alphabetic() => (drive(*letter, prefix), rest),
        [b'/' | b'\\', rest @ ..] => ("/".into(), rest),
        rest => (from.into(), rest),
    };
    let names =
        rest.split(|byte| b"/\\".contains(byte)).filter(|name| !matches!(*name, b"" | b"."));
    names.fold(start, |folder, name| entry(&folder, &os_str::from_bytes(name)))
}

/// The root folder of a drive. A prefix that Wine has yet to create is taken to have `C:` and `Z:`.
fn drive(letter: u8, prefix: &Path) -> PathBuf {
    let letter = letter.to_ascii_lowercase();
    let link = prefix.join(format!("dosdevices/{}:", char::from(letter)));
    link.canonicalize().unwrap_or_else(|_| match letter {
        b'c' => prefix.join("drive_c"),
        b'z' => "/".into(),
        _ => link,
    })
}

/// The entry of `folder` that is called `name`, in another letter case if there is no exact match.
fn entry(folder: &Path, name: &OsStr) -> PathBuf {
    if folder.join(name).exists() {
        return folder.join(name);
    }
    let lower = lower_case(name);
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.file_name());
    let found = names.filter(|other| lower_case(other) == lower).min();
    folder.join(found.unwrap_or(lower))
}

/// `name` in lower case. One that is not UTF-8 changes only in its ASCII letters.
pub fn lower_case(name: &OsStr) -> OsString {
    name.to_str().map_or_else(|| name.to_ascii_lowercase(), |text| text.to_lowercase().into())
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn every_spelling_leads_to_the_one_file() {
        let home = tempfile::tempdir().unwrap();
        let home = home.path().canonicalize().unwrap();
        let file = home.join(".wine/drive_c/Jeux Été/Game.exe");
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::create_dir(home.join(".wine/dosdevices")).unwrap();
        symlink("../drive_c/Jeux Été", home.join(".wine/dosdevices/d:")).unwrap();
        fs::write(&file, "").unwrap();
        let located = |folders: &[&str], program: &str| {
            let folders = folders.iter().map(OsString::from).collect();
            let invocation = Invocation { program: program.into(), folders, ..Default::default() };
            locate(&invocation, &home, |name| (name == "HOME").then(|| home.clone().into()))
        };
        let on_z = format!("Z:{}", file.display()).replace('/', "\\").to_uppercase();
        for (folders, program) in [
            (&[][..], r"c:\JEUX ÉTÉ\game.EXE"),
            (&[], r"\\?\D:\game.exe"),
            (&[], &on_z),
            (&[], ".wine/drive_c/../drive_c/jeux été/./GAME.exe"),
            (&["/", "~/.wine", r"drive_c\jeux été"], "game"),
        ] {
            assert_eq!(located(folders, program), file, "{program}");
        }
        assert_eq!(located(&[], r"C:\Gone\A.exe"), home.join(".wine/drive_c/gone/a.exe"));
    }

    #[test]
    fn a_drive_is_that_of_the_prefix_in_use() {
        let located = |wine_prefix: Option<&str>, variables: &[(&str, &str)]| {
            let (program, wine_prefix) = (r"C:\a.exe".into(), wine_prefix.map(OsString::from));
            let variable = |name: &str| Some(variables.iter().find(|it| it.0 == name)?.1.into());
            locate(
                &Invocation { program, wine_prefix, ..Default::default() },
                "/".as_ref(),
                variable,
            )
        };
        let all = [("WINEPREFIX", "/none/w"), ("STEAM_COMPAT_DATA_PATH", "/none/s")];
        assert_eq!(located(Some("/none/c"), &all), Path::new("/none/c/drive_c/a.exe"));
        assert_eq!(located(None, &all), Path::new("/none/w/drive_c/a.exe"));
        assert_eq!(located(None, &all[1..]), Path::new("/none/s/pfx/drive_c/a.exe"));
    }
}

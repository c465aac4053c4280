//! Paths that the Vulkan loader can use, for folders whose own paths it cannot.
//!
//! A search path has no way to escape a colon, and a manifest is JSON, which holds only Unicode. Such
//! a folder is reached through a symbolic link, in a folder that only this user can write to.

use std::{
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use vkwarm_platform::{file::symlink, os_str, user};
use vkwarm_recipe::Hash;

use crate::home::Home;

/// The folders in which links may be kept, the best first.
#[derive(Clone, Debug, Default)]
pub struct LinkFolders(Vec<PathBuf>);

impl LinkFolders {
    /// Those of a user with this `home`. `variable` looks up an environment variable.
    pub fn new(home: Option<&Home>, variable: impl Fn(&str) -> Option<OsString>) -> Self {
        let name = format!("vkwarm-links-{}", user::id());
        let temporary = user::temporary_folders(variable).into_iter().map(|it| it.join(&name));
        Self(home.map(|home| home.state.join("links")).into_iter().chain(temporary).collect())
    }

    /// The absolute path `folder` if it can be an entry of a search path, and else a link to it.
    pub fn for_search_path(&self, folder: &Path) -> io::Result<PathBuf> {
        match has_separator(folder) {
            true => link(folder, self.0.iter().cloned()),
            false => Ok(folder.into()),
        }
    }

    /// The absolute path `file` as text for a manifest, through a link to its folder if need be.
    pub fn for_manifest(&self, file: &Path) -> io::Result<String> {
        let linked = || {
            let (folder, name) =
                file.parent().zip(file.file_name()).ok_or(io::ErrorKind::NotFound)?;
            let linked = link(folder, self.0.iter().cloned())?.join(name);
            Ok(as_text(&linked).ok_or(io::ErrorKind::InvalidFilename)?.to_owned())
        };
        as_text(file).map_or_else(linked, |text| Ok(text.into()))
    }
}

fn has_separator(path: &Path) -> bool {
    path.to_string_lossy().contains(os_str::LIST_SEPARATOR)
}

/// The path as text for a manifest. `None` if it is not UTF-8, or has control characters, which the
/// loader garbles.
fn as_text(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| !text.contains(|character: char| character.is_ascii_control()))
}

/// A link to `target`, in the first of `folders` that can have one.
fn link(target: &Path, folders: impl Iterator<Item = PathBuf>) -> io::Result<PathBuf> {
    let mut usable =
        folders.filter(|it| it.is_absolute() && !has_separator(it) && as_text(it).is_some());
    usable.find_map(|folder| link_in(&folder, target).ok()).ok_or_else(|| {
        io::Error::other(
            "the Vulkan loader cannot use this path, and there is nowhere to put a link to it; \
             set TMPDIR to a writable folder with a plain name",
        )
    })
}

fn link_in(folder: &Path, target: &Path) -> io::Result<PathBuf> {
    // The folder must be private, because whoever can change a link chooses a library that the
    // user's programs load.
    user::create_private_folder(folder)?;
    let link = folder.join(Hash::of(target.as_os_str().as_encoded_bytes()).to_string());
    if !link.is_symlink() {
        let others = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
        let dangling = others.filter(|other| other.is_symlink() && !other.exists());
        dangling.for_each(|other| drop(fs::remove_file(other)));
    }
    // Another process may make the same link at the same moment, so only the outcome counts.
    let _ = symlink(target, &link);
    if fs::read_link(&link)? == target {
        Ok(link)
    } else {
        Err(io::ErrorKind::AlreadyExists.into())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::{fs::Permissions, os::unix::fs::PermissionsExt};

    use super::*;

    #[test]
    fn a_plain_path_is_its_own_alias() {
        assert_eq!(
            LinkFolders::default().for_search_path(Path::new("/a \"b\"")).unwrap(),
            Path::new("/a \"b\"")
        );
        assert_eq!(
            LinkFolders::default().for_manifest(Path::new("/a:é/lib.so")).unwrap(),
            "/a:é/lib.so"
        );
    }

    #[test]
    fn a_link_goes_in_the_first_folder_that_is_plain_and_private() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        ["a:b", "open", "private"].iter().for_each(|name| fs::create_dir(at(name)).unwrap());
        fs::set_permissions(at("open"), Permissions::from_mode(0o777)).unwrap();
        symlink(at("private"), at("linked")).unwrap();
        let folders = ["c:d", "e\nf", "open", "linked", "good"].map(at);

        let made = link(&at("a:b"), folders.clone().into_iter()).unwrap();
        assert_eq!(made.parent(), Some(&*at("good")));
        assert_eq!(fs::read_link(&made).unwrap(), at("a:b"));
        assert_eq!(link(&at("a:b"), folders.clone().into_iter()).unwrap(), made);
        let refusal = link(&at("a:b"), folders.into_iter().take(4)).unwrap_err();
        assert!(refusal.to_string().contains("TMPDIR"));
    }

    #[test]
    fn a_new_link_sweeps_those_whose_folders_have_gone() {
        let root = tempfile::tempdir().unwrap();
        let links = root.path().join("links");
        let kept = link_in(&links, root.path()).unwrap();
        let stale = link_in(&links, &root.path().join("gone")).unwrap();
        link_in(&links, &links).unwrap();
        assert!(kept.is_symlink() && !stale.is_symlink());
    }
}

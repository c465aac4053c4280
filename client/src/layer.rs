//! Finding vkwarm's files, and showing the layer to the Vulkan loader.

use std::{
    env,
    ffi::{CStr, OsString},
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use vkwarm_platform::{file, library, registry};
use vkwarm_protocol::{
    executables::{SERVICE, WORKER},
    home::Home,
    launch::{HIDDEN_FROM_ADMINISTRATOR, LAYER_LIBRARY, MANIFEST_NAME, Settings, manifest},
    loader_paths::LinkFolders,
};
use vkwarm_recipe::Hash;

use crate::{Error, Result};

const FILES: [&str; 3] = [SERVICE, WORKER, LAYER_LIBRARY];

/// One copy of vkwarm: the layer, and the programs beside it. Dropping this changes nothing.
#[derive(Clone, Debug)]
pub struct Layer {
    folder: PathBuf,
}

impl Layer {
    /// The name to add to `VkInstanceCreateInfo::ppEnabledLayerNames`.
    pub const NAME: &CStr = match usize::BITS {
        32 => c"VK_LAYER_VKWARM_precompile_32",
        _ => c"VK_LAYER_VKWARM_precompile",
    };

    /// Finds `vkwarm`, `vkwarm-worker` and `libvkwarm_layer.so`: in `folder` alone if one is
    /// given, else beside the program, beside the library that holds this code, or on `PATH`.
    pub fn find(folder: Option<&Path>) -> Result<Self> {
        Settings::from_variables(|name| env::var_os(name)).ok_or(Error::Disabled)?;
        let searched = folder.map_or_else(usual_folders, |folder| vec![folder.into()]);
        // As in `vkwarm` itself, the files are beside the executable, not beside a link to it.
        let whole = |folder: &PathBuf| {
            let folder = file::real_path(&folder.join(SERVICE)).ok()?.parent()?.to_owned();
            FILES.iter().all(|name| folder.join(name).is_file()).then_some(Self { folder })
        };
        searched.iter().find_map(whole).ok_or(Error::NotFound { searched })
    }

    /// Lets the loader find the layer when an instance asks for [`NAME`](Self::NAME).
    ///
    /// # Safety
    /// This sets [`variable`](Self::variable), so no other thread may read or write the
    /// environment meanwhile. Much of the C library reads it: call this before starting threads.
    #[allow(unsafe_code)]
    pub unsafe fn enable(&self) -> Result<()> {
        let (name, value) = self.variable()?;
        if env::var_os(name).as_ref() != Some(&value) {
            // SAFETY: the caller vouches for the other threads.
            unsafe { env::set_var(name, value) };
        }
        Ok(())
    }

    /// Writes the layer's manifest among vkwarm's own files, and returns the environment variable
    /// that leads the loader to it. A launcher can set it in place of [`enable`](Self::enable).
    pub fn variable(&self) -> Result<(&'static str, OsString)> {
        if registry::is_layer_hidden(MANIFEST_NAME) {
            return Err(Error::Argument(HIDDEN_FROM_ADMINISTRATOR));
        }
        let library = self.folder.join(LAYER_LIBRARY);
        let links = LinkFolders::new(Home::find().ok().as_ref(), |name| env::var_os(name));
        let library = links.for_manifest(&library).map_err(Error::system("link to", library))?;
        let text = manifest(&library, usize::BITS as u8);
        let folder = Home::find()?.manifests().join(Hash::of(text.as_bytes()).to_string());
        write_manifest(&folder, &text).map_err(Error::system("write in", &folder))?;
        let folder = links.for_search_path(&folder).map_err(Error::system("link to", folder))?;
        // On Windows the loader can list only a folder whose path is ASCII, and can open any file.
        let entry = if cfg!(windows) { folder.join(MANIFEST_NAME) } else { folder };
        search_path(entry, |name| env::var_os(name))
    }

    pub(crate) fn service(&self) -> PathBuf {
        self.folder.join(SERVICE)
    }
}

fn usual_folders() -> Vec<PathBuf> {
    let own_file = library::containing(usual_folders as *const ());
    let files = [env::current_exe().ok(), own_file].into_iter().flatten();
    let beside = files.filter_map(|file| Some(file.canonicalize().ok()?.parent()?.to_owned()));
    let path = env::var_os("PATH").unwrap_or_default();
    // An empty entry of `PATH` means the working directory, from which no library should be loaded.
    let all = beside.chain(env::split_paths(&path)).filter(|it| !it.as_os_str().is_empty());
    let mut folders = Vec::from_iter(all);
    folders.dedup();
    folders
}

fn write_manifest(folder: &Path, text: &str) -> io::Result<()> {
    let path = folder.join(MANIFEST_NAME);
    if !fs::read_to_string(&path).is_ok_and(|present| present == text) {
        fs::create_dir_all(folder)?;
        let mut draft = vkwarm_platform::temporary::private_file_in(folder)?;
        draft.write_all(text.as_bytes())?;
        vkwarm_platform::temporary::persist(draft, &path)?;
    }
    Ok(())
}

/// The variable that has the loader search `folder` first, and then all that it did before.
fn search_path(
    folder: PathBuf,
    get: impl Fn(&str) -> Option<OsString>,
) -> Result<(&'static str, OsString)> {
    // The loader ignores `VK_ADD_LAYER_PATH` when `VK_LAYER_PATH` is set.
    let name = if get("VK_LAYER_PATH").is_some() { "VK_LAYER_PATH" } else { "VK_ADD_LAYER_PATH" };
    let before = get(name).unwrap_or_default();
    let others = env::split_paths(&before).filter(|it| *it != folder && *it != Path::new(""));
    let colon = "the loader cannot search a path with a colon";
    let value = env::join_paths([folder.clone()].into_iter().chain(others));
    Ok((name, value.map_err(|_| Error::Argument(colon))?))
}

#[cfg(test)]
mod tests {
    use vkwarm_protocol::launch::layer_name;

    use super::*;

    #[cfg(unix)]
    fn path_with(variables: &[(&str, &str)]) -> (&'static str, OsString) {
        let get = |name: &str| Some(variables.iter().find(|it| it.0 == name)?.1.into());
        search_path("/ours".into(), get).unwrap()
    }

    #[test]
    #[cfg(unix)]
    fn the_loader_keeps_its_other_folders_and_gets_ours_once() {
        const ADD: &str = "VK_ADD_LAYER_PATH";
        assert_eq!(path_with(&[]), (ADD, "/ours".into()));
        assert_eq!(path_with(&[(ADD, "/a:/ours")]), (ADD, "/ours:/a".into()));
        let both = [(ADD, "/a"), ("VK_LAYER_PATH", "/b")];
        assert_eq!(path_with(&both), ("VK_LAYER_PATH", "/ours:/b".into()));
        assert!(search_path("/a:b".into(), |_| None).is_err());
    }

    #[test]
    fn the_name_is_that_in_the_manifest() {
        assert_eq!(Layer::NAME.to_str(), Ok(layer_name(usize::BITS as u8)));
    }
}

//! Where vkwarm keeps a user's files, and which cache belongs to which name.

use std::{env, ffi::OsStr, path::PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use vkwarm_platform::os_str;
use vkwarm_recipe::Hash;

/// The name of the cache file in an app's folder.
pub const CACHE_NAME: &str = "cache.vkw";
/// The name of the backup of a cache's recordings.
pub const BACKUP_NAME: &str = "recorded.seed";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// The longest name of an app's folder. Longer names are cut, to stay within every file system's
/// limit.
const MAX_FOLDER_NAME: usize = 200;

/// There is nowhere to keep files.
#[derive(Debug, thiserror::Error)]
#[error("cannot tell where to keep files: set HOME or VKWARM_HOME")]
pub struct NoHome;

/// The folders of one user.
#[derive(Clone, Debug)]
pub struct Home {
    /// The folder for caches. They hold recordings, which cannot be made again, so it is no XDG
    /// *cache* folder.
    pub data: PathBuf,
    /// The folder for files whose deletion loses only history.
    pub state: PathBuf,
    /// The folder for the user's configuration.
    pub config: PathBuf,
}

impl Home {
    /// The XDG folders or Windows' known folders, or `VKWARM_HOME`.
    pub fn find() -> Result<Self, NoHome> {
        if let Some(root) = env::var_os("VKWARM_HOME").filter(|root| !root.is_empty()) {
            let root = std::path::absolute(root).map_err(|_| NoHome)?;
            return Ok(Self { data: root.clone(), state: root.clone(), config: root });
        }
        let ours = |base: Option<PathBuf>| base.map(|base| base.join("vkwarm")).ok_or(NoHome);
        Ok(Self {
            data: ours(dirs::data_local_dir())?,
            state: ours(dirs::state_dir().or_else(dirs::data_local_dir))?,
            config: ours(dirs::config_dir())?,
        })
    }

    /// The folder that holds a folder for each app.
    pub fn apps(&self) -> PathBuf {
        self.data.join("apps")
    }

    /// The cache file of `app`.
    pub fn cache(&self, app: &str) -> PathBuf {
        self.apps().join(folder_name(app)).join(CACHE_NAME)
    }

    /// The file of trusted keys and of the apps' URLs.
    pub fn bundles(&self) -> PathBuf {
        self.config.join("bundles.toml")
    }

    /// The list of what `vkwarm setup` has changed. The layer covers bare launches while it exists.
    pub fn setup_receipt(&self) -> PathBuf {
        self.config.join("setup.json")
    }

    /// The user's rules on which programs are covered.
    pub fn program_rules(&self) -> PathBuf {
        self.config.join("programs.toml")
    }

    /// The folder in which each bare launch has a folder, until it is stored.
    pub fn bare_launches(&self) -> PathBuf {
        self.state.join("launches")
    }

    /// The folder for the manifests of layers that programs carry themselves.
    pub fn manifests(&self) -> PathBuf {
        self.state.join("manifests")
    }
}

/// The app whose folder is called `folder`.
pub fn app_name(folder: &OsStr) -> String {
    percent_decode_str(&folder.to_string_lossy()).decode_utf8_lossy().into_owned()
}

/// A folder name for any app name: one component, not hidden, and different for different names.
fn folder_name(app: &str) -> String {
    let mut name = utf8_percent_encode(app, ESCAPED).to_string();
    if name.starts_with('.') {
        name.replace_range(..1, "%2E");
    }
    if os_str::is_reserved_file_name(&name) {
        name = name.replace('.', "%2E");
    }
    if os_str::is_reserved_file_name(&name) {
        name = format!("%{:02X}{}", name.as_bytes()[0], &name[1..]);
    }
    if name.len() > MAX_FOLDER_NAME {
        name.truncate(MAX_FOLDER_NAME - 33);
        name = format!("{name}-{}", Hash::of(app.as_bytes()));
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_apps_name_never_leaves_its_folder() {
        assert_eq!(folder_name("Half-Life_2.exe"), "Half-Life_2.exe");
        assert_eq!(folder_name(".."), if cfg!(windows) { "%2E%2E" } else { "%2E." });
        assert_eq!(folder_name("../a b\n"), "%2E.%2Fa%20b%0A");
        assert_eq!(folder_name("a%2Fb"), "a%252Fb");
    }

    #[test]
    fn a_name_that_the_system_reserves_gets_a_real_folder_of_its_own() {
        let (apps, mut names) = (tempfile::tempdir().unwrap(), ["NUL", "con.exe", "game", "game."]);
        names.iter().for_each(|it| std::fs::create_dir(apps.path().join(folder_name(it))).unwrap());
        let mut listed = Vec::from_iter(
            apps.path().read_dir().unwrap().map(|it| app_name(&it.unwrap().file_name())),
        );
        listed.sort();
        names.sort();
        assert_eq!(listed, names);
    }

    #[test]
    fn long_names_are_cut_and_stay_apart() {
        let (one, other) = (folder_name(&"é".repeat(300)), folder_name(&"é".repeat(301)));
        assert_eq!(one.len(), MAX_FOLDER_NAME);
        assert_ne!(one, other);
    }
}

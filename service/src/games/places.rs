//! Where the launchers keep their files, and how those are read.

use std::{
    collections::HashSet,
    fmt::Display,
    fs, io,
    path::{Path, PathBuf},
};

use vkwarm_platform::registry::{RegistryData, Value};
use vkwarm_store::{Context, Startup};

use super::game::Launcher;
use crate::notice::Notice;

/// The most bytes of a launcher's file. A store's whole library takes some megabytes.
const MAX_FILE_BYTES: u64 = 64 << 20;

const FLATPAKS: [(Launcher, &str); 3] = [
    (Launcher::Steam, "com.valvesoftware.Steam"),
    (Launcher::Heroic, "com.heroicgameslauncher.hgl"),
    (Launcher::Lutris, "net.lutris.Lutris"),
];

/// The values of Windows' registry that name Steam's folder.
const STEAM_VALUES: [&str; 2] = [
    r"HKEY_CURRENT_USER\Software\Valve\Steam\\SteamPath",
    r"HKEY_LOCAL_MACHINE\Software\WOW6432Node\Valve\Steam\\InstallPath",
];

/// One installation of a launcher.
pub struct Place {
    /// The folder of its settings, which for Steam is also that of its data.
    pub config: PathBuf,
    pub data: PathBuf,
    pub is_flatpak: bool,
}

/// Each launcher that is a Flatpak and has been started, with its id and its own folder.
pub fn installed_flatpaks(startup: &Startup) -> Vec<(Launcher, &'static str, PathBuf)> {
    let all = FLATPAKS
        .map(|(launcher, id)| (launcher, id, startup.users_home().join(".var/app").join(id)));
    all.into_iter().filter(|(.., folder)| folder.is_dir()).collect()
}

/// The installations of `launcher`. Each comes once, however many links lead to it.
pub fn of(launcher: Launcher, startup: &Startup) -> Vec<Place> {
    let (home, config, data) = (startup.users_home(), startup.config_home(), startup.data_home());
    let flatpak =
        installed_flatpaks(startup).into_iter().find(|it| it.0 == launcher).map(|it| it.2);
    let places_in = |config: &Path, data: &Path, home: &Path, is_flatpak| {
        let pairs = match launcher {
            Launcher::Steam => {
                let in_home = [
                    ".steam/steam",
                    ".steam/root",
                    ".local/share/Steam",
                    ".steam/debian-installation",
                    "snap/steam/common/.local/share/Steam",
                ];
                let roots = in_home.map(|it| home.join(it)).into_iter().chain([data.join("Steam")]);
                roots
                    .chain(STEAM_VALUES.into_iter().filter_map(registered_folder))
                    .filter(|root| root.join("steamapps").is_dir())
                    .map(|it| (it.clone(), it))
                    .collect()
            }
            Launcher::Heroic => vec![(config.join("heroic"), config.join("heroic"))],
            // Lutris has moved its settings in with its data, and still uses the old folder if it exists.
            Launcher::Lutris => {
                let old = Some(config.join("lutris")).filter(|folder| folder.exists());
                vec![(old.unwrap_or_else(|| data.join("lutris")), data.join("lutris"))]
            }
        };
        pairs.into_iter().map(move |(config, data)| Place { config, data, is_flatpak })
    };
    let in_flatpak =
        flatpak.iter().flat_map(|it| places_in(&it.join("config"), &it.join("data"), it, true));
    let mut seen = HashSet::new();
    // The Flatpak comes first, since a link from the native place may lead into it.
    (in_flatpak.chain(places_in(&config, &data, &home, false)))
        .filter(|place| place.data.canonicalize().is_ok_and(|real| seen.insert(real)))
        .collect()
}

fn registered_folder(value: &str) -> Option<PathBuf> {
    match Value::at(value.as_ref())?.read().ok()?? {
        RegistryData::Text(folder) => Some(folder.into()),
        RegistryData::Number(_) => None,
    }
}

/// What `parse` makes of the text of the file at `path`. A file that is there and cannot be used gives a
/// warning.
pub fn read<T, E: Display>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, E>,
    context: &Context,
) -> Option<T> {
    let bytes =
        fs::metadata(path).and_then(|file| match file.is_file() && file.len() <= MAX_FILE_BYTES {
            true => fs::read(path),
            false => Err(io::Error::other("it is not a plain file of at most 64 MiB")),
        });
    match bytes {
        Ok(bytes) => or_skip(parse(&encoding_rs::UTF_8.decode(&bytes).0), path, context),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => or_skip(Err(error), path, context),
    }
}

/// The value in `result`. An error is reported as the reason why `path` is skipped.
pub fn or_skip<T>(result: Result<T, impl Display>, path: &Path, context: &Context) -> Option<T> {
    result
        .map_err(|why| context.notify(Notice::LauncherFileSkipped(path.into(), why.to_string())))
        .ok()
}

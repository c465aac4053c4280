//! The cache of a launch that no flag names: [the rules](super::naming), applied to this machine's apps.

use std::{collections::BTreeSet, env, path::PathBuf};

use super::{
    claims,
    command_line::Invocation,
    naming::{self, Rule},
    steam, wine_path,
};
use crate::{
    bundles::settings::Settings,
    home::{Cache, Home},
};

/// The app that a command is.
pub struct App {
    /// Its cache.
    pub cache: Cache,
    /// What named it.
    pub rule: Rule,
    /// What the user should know of its name.
    pub remarks: Vec<String>,
}

/// The app of a command that starts its game by `invocation`.
pub fn of_command(home: &Home, invocation: Option<&Invocation>) -> App {
    let variable = |name: &str| Some(env::var_os(name)?.to_string_lossy().into_owned());
    let (mut name, rule) = naming::name(invocation, variable);
    let mut remarks = Vec::new();
    if rule == Rule::Steam {
        name = steam::existing_name(name, &existing(home));
    } else if let Some(path) = invocation.filter(|_| rule == Rule::Command).and_then(windows_file) {
        let claimed = claims::claim(home, &name, path, &existing(home));
        remarks.extend(claimed.namesake.map(|other| {
            format!(
                "the name {name} is taken by {}; --app gives this game one of your choice",
                other.display()
            )
        }));
        remarks.extend(
            claimed.saved.err().map(|error| {
                format!("cannot note which program {} belongs to: {error}", claimed.app)
            }),
        );
        name = claimed.app;
    }
    App { cache: home.cache_of(&name), rule, remarks }
}

/// The file of the program, if it is one for Windows.
pub fn windows_file(invocation: &Invocation) -> Option<PathBuf> {
    let folder = env::current_dir().unwrap_or_default();
    invocation.is_windows.then(|| wine_path::locate(invocation, &folder, |name| env::var_os(name)))
}

/// The apps that have a cache, a URL or a trusted key.
pub fn existing(home: &Home) -> BTreeSet<String> {
    let cached = home.caches().unwrap_or_default().into_iter().filter_map(|cache| cache.app);
    cached.chain(Settings::load().unwrap_or_default().apps.into_keys()).collect()
}

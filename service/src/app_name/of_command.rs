//! The cache of a launch that no flag names: [the rules](super::rules), applied to this machine's apps.

use std::{collections::BTreeSet, path::PathBuf};

use vkwarm_store::{Cache, Context, Home, Startup};

use super::{
    claims,
    command_line::Invocation,
    rules::{self, Rule},
    wine_path,
};
use crate::{bundles::bundles_toml::Settings, error::Result, steam};

/// The app that a command launches.
pub struct App {
    /// The app's cache.
    pub cache: Cache,
    /// The rule that gave the app its name.
    pub rule: Rule,
    /// Lines for the user about the name, such as that another game has taken it.
    pub remarks: Vec<String>,
}

/// The app of a command that starts its game by `invocation`.
pub fn find(invocation: Option<&Invocation>, context: &Context) -> Result<App> {
    let (home, startup) = (context.home()?, &context.startup);
    let variable = |name: &str| Some(startup.variable(name)?.to_string_lossy().into_owned());
    let (mut name, rule) = rules::name(invocation, variable);
    let mut remarks = Vec::new();
    if rule == Rule::Steam {
        name = steam::existing_name(name, &existing(home));
    } else if let Some(path) =
        invocation.filter(|_| rule == Rule::Command).and_then(|it| windows_file(it, startup))
    {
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
    Ok(App { cache: home.cache_of(&name), rule, remarks })
}

/// The file that `invocation` runs, if it is a Windows program.
pub fn windows_file(invocation: &Invocation, startup: &Startup) -> Option<PathBuf> {
    let folder = &startup.working_folder;
    invocation
        .is_windows
        .then(|| wine_path::locate(invocation, folder, |name| startup.variable(name)))
}

/// The apps that have a cache, a URL or a trusted key.
pub fn existing(home: &Home) -> BTreeSet<String> {
    let cached = home.caches().unwrap_or_default().into_iter().filter_map(|cache| cache.app);
    cached.chain(Settings::load(home).unwrap_or_default().apps.into_keys()).collect()
}

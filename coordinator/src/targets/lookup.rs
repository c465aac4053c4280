//! Finding the targets file, and a target in it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use vkwarm_recipe::Hash;
use vkwarm_store::{
    Context,
    user_file::{self, ConfigError},
};

use super::{file, target::Target};
use crate::{
    error::{Error, Result},
    notice::Notice,
};

const FILE_NAME: &str = "targets.toml";

/// The target `name`, from the file `named` or else the default targets file. Fails if this machine
/// lacks a file that the target needs.
pub fn one(named: Option<&Path>, name: &str, context: &Context) -> Result<Target> {
    as_written(named, name, context)?.installed(context)
}

/// As [`one`], on a machine that need not have the target's driver.
pub fn as_written(named: Option<&Path>, name: &str, context: &Context) -> Result<Target> {
    let (path, mut targets) = read(named, context)?;
    match targets.iter().position(|target| target.name == name) {
        Some(index) => Ok(targets.swap_remove(index)),
        None => {
            let names: Vec<_> = targets.iter().map(|target| &*target.name).collect();
            let (path, names) = (path.display(), names.join(", "));
            Err(Error::Usage(format!("{path} has no target {name:?}; it has {names}")))
        }
    }
}

/// Every target of the file `named` or else the default targets file, sorted by name. Fails if this
/// machine lacks a file that one of them needs.
pub fn all(named: Option<&Path>, context: &Context) -> Result<Vec<Target>> {
    all_as_written(named, context)?.into_iter().map(|target| target.installed(context)).collect()
}

/// As [`all`], on a machine that need not have their drivers.
pub fn all_as_written(named: Option<&Path>, context: &Context) -> Result<Vec<Target>> {
    Ok(read(named, context)?.1)
}

/// Warns of targets that turned out to have one stamp, as when a copy was not fully edited.
pub fn warn_of_equal_stamps<'a>(
    stamps: impl IntoIterator<Item = (&'a str, Hash)>,
    context: &Context,
) {
    let mut seen = BTreeMap::new();
    for (name, stamp) in stamps {
        if let Some(other) = seen.insert(stamp, name) {
            context.notify(Notice::EqualStamps(other.into(), name.into()));
        }
    }
}

fn read(named: Option<&Path>, context: &Context) -> Result<(PathBuf, Vec<Target>)> {
    let path = named.map_or_else(|| default_file(context), |path| Ok(path.into()))?;
    let unreadable = |source| ConfigError::Unreadable { path: path.clone(), source };
    let text = user_file::read_text(&path).map_err(unreadable)?;
    let absolute = std::path::absolute(&path).map_err(unreadable)?;
    let folder = context
        .startup
        .link_folders
        .for_search_path(absolute.parent().unwrap_or(&absolute))
        .map_err(unreadable)?;
    let targets = file::parse(&text, &path, &folder)?;
    if targets.is_empty() {
        let advice = "`vkwarm doctor --export-target` prints one";
        return Err(Error::Usage(format!("{} has no target; {advice}", path.display())));
    }
    Ok((path, targets))
}

fn default_file(context: &Context) -> Result<PathBuf> {
    if let Some(path) = context.startup.non_empty_variable("VKWARM_TARGETS") {
        return Ok(path.into());
    }
    if Path::new(FILE_NAME).exists() {
        return Ok(FILE_NAME.into());
    }
    let own = context.home()?.config().with_file_name(FILE_NAME);
    if own.exists() {
        return Ok(own);
    }
    let own = own.display();
    Err(Error::Usage(format!("there is no ./{FILE_NAME} or {own}; name a file with --targets")))
}

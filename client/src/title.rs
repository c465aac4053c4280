//! Which cache a session uses.

use std::{env, path::PathBuf};

use vkwarm_protocol::{home::Home, launch::Settings};

use crate::{Error, Result};

/// The longest name or tag, in bytes.
const MAX_TEXT_BYTES: usize = 1024;

/// What a device is running. Every field may be left out.
///
/// With neither `name` nor `cache`, the cache is that of `vkwarm run` if it started the program,
/// else that of `VKWARM_APP`, else that of the program's file name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Title {
    /// The name that `vkwarm --app` knows it by.
    pub name: Option<String>,
    /// The title's part of the generation: change it when the same content gives other shaders.
    pub tag: Option<String>,
    /// The cache file, in place of the name's own. It need not exist yet.
    pub cache: Option<PathBuf>,
}

impl Title {
    /// The title called `name`, with its own cache and no tag.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    /// The title's cache and tag, in a program that was started with `run_settings`.
    pub(crate) fn resolve(&self, run_settings: &Settings) -> Result<(PathBuf, Option<String>)> {
        let is_bad =
            |text: &String| !(1..=MAX_TEXT_BYTES).contains(&text.len()) || text.contains('\0');
        if self.name.iter().chain(&self.tag).any(is_bad) {
            return Err(Error::Argument("a title's name or tag has 1 to 1024 bytes, and no NUL"));
        }
        let cache = match (&self.cache, &self.name, &run_settings.cache) {
            (Some(cache), ..) | (None, None, Some(cache)) => {
                std::path::absolute(cache).map_err(Error::system("find", cache))?
            }
            (None, Some(name), _) => Home::find()?.cache(name),
            (None, None, None) => Home::find()?.cache(&own_name()?),
        };
        Ok((cache, self.tag.clone().or_else(|| run_settings.tag.clone())))
    }
}

fn own_name() -> Result<String> {
    let program = || Some(env::current_exe().ok()?.file_name()?.to_string_lossy().into_owned());
    let named = env::var_os("VKWARM_APP").filter(|name| !name.is_empty());
    let name = named.map(|name| name.to_string_lossy().into_owned()).or_else(program);
    name.ok_or(Error::Argument("the program's file name is not known: give the title a name"))
}

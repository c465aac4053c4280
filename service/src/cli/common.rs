//! The flags of every command: which caches it works on, and how it reports.

use std::path::PathBuf;

use clap::{Args, builder::NonEmptyStringValueParser};
use vkwarm_cache_format::Snapshot;

use crate::{
    error::{Error, Result},
    home::{Cache, DEFAULT_APP, Home},
    report::{progress, say},
};

/// The flags that every command takes.
#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The program whose cache to use [env: VKWARM_APP]
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub app: Option<String>,
    /// The cache file to use, in place of a program's own
    #[arg(long, global = true, value_name = "FILE")]
    pub cache: Option<PathBuf>,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// How to show progress on standard error
    #[arg(long, global = true, value_name = "STYLE", value_enum, default_value_t)]
    pub progress: progress::Style,
}

impl Common {
    /// The cache that a flag names.
    pub fn flagged(&self) -> Result<Option<Cache>> {
        Ok(match (&self.cache, &self.app) {
            (Some(path), app) => Some(Cache { app: app.clone(), ..Cache::at(path) }),
            (None, Some(app)) => Some(Home::find()?.cache_of(app)),
            (None, None) => None,
        })
    }

    /// The cache that a flag or `VKWARM_APP` names.
    pub fn named(&self) -> Result<Option<Cache>> {
        match std::env::var_os("VKWARM_APP") {
            Some(app) if self.app.is_none() && self.cache.is_none() && !app.is_empty() => {
                Ok(Some(Home::find()?.cache_of(&app.to_string_lossy())))
            }
            _ => self.flagged(),
        }
    }

    /// The cache to add to: the one named, else the default. It is missing, or else usable.
    pub fn destination(&self) -> Result<Cache> {
        match self.named()? {
            Some(cache) => cache.checked(),
            None => Home::find()?.cache_of(DEFAULT_APP).checked(),
        }
    }

    /// The caches to work on: the one named, else every app's. Each exists and is usable.
    pub fn existing(&self) -> Result<Vec<Cache>> {
        let open = |cache: &Cache| {
            if !cache.path.exists() {
                cache.merge_leftovers();
            }
            Snapshot::open(&cache.path).map(drop).map_err(Error::BadCache)
        };
        let Some(cache) = self.named()? else {
            let home = Home::find()?;
            let mut caches = home.caches().map_err(Error::file("list", home.apps()))?;
            caches.retain(|cache| open(cache).inspect_err(|error| say::warning(error)).is_ok());
            return Ok(caches);
        };
        if let (Some(app), None, false) = (&cache.app, &self.cache, cache.has_anything()) {
            return Err(Error::Usage(format!(
                "no app is called {app:?}; `vkwarm status` lists them"
            )));
        }
        open(&cache).map(|()| vec![cache])
    }

    /// As [`existing`](Self::existing), for a command that makes no sense without a cache.
    pub fn some_existing(&self) -> Result<Vec<Cache>> {
        let advice = "there is no cache yet: start with `vkwarm run -- PROGRAM` or `vkwarm precompile ARCHIVE`";
        Some(self.existing()?)
            .filter(|caches| !caches.is_empty())
            .ok_or(Error::Usage(advice.into()))
    }

    /// The one cache to work on: the one named, else the only one there is.
    pub fn only_existing(&self) -> Result<Cache> {
        let several = |caches: Vec<Cache>| {
            let names: Vec<_> = caches.iter().map(Cache::title).collect();
            Error::Usage(format!("say which app with --app: {}", names.join(", ")))
        };
        <[Cache; 1]>::try_from(self.some_existing()?).map(|[cache]| cache).map_err(several)
    }

    /// Prints a command's result: `value` with `--json`, else what `lines` makes of it.
    pub fn print<T: serde::Serialize>(&self, value: &T, lines: impl FnOnce(&T) -> Vec<String>) {
        match self.json {
            true => say::json(value),
            false => lines(value).iter().for_each(say::result),
        }
    }
}

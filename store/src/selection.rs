//! Which caches a command works on.

use std::path::Path;

use vkwarm_cache_format::Snapshot;

use crate::{
    cache::Cache,
    context::Context,
    error::{Error, Result},
    home::DEFAULT_APP,
    lock,
};

/// The user's choice of cache, by flags or by `VKWARM_APP`.
#[derive(Clone, Copy)]
pub struct CacheSelection<'a> {
    /// The value of `--app`.
    pub app: Option<&'a str>,
    /// The value of `--cache`.
    pub file: Option<&'a Path>,
    /// Has the home in which apps are found.
    pub context: &'a Context,
}

impl CacheSelection<'_> {
    /// The cache that a flag names.
    pub fn flagged(&self) -> Result<Option<Cache>> {
        Ok(match (self.file, self.app) {
            (Some(path), app) => {
                let path = Cache::at(path).path;
                let is_in_home = self.context.home.iter().any(|home| path.starts_with(home.apps()));
                Some(Cache { app: app.map(String::from), path, is_in_home })
            }
            (None, Some(app)) => Some(self.context.home()?.cache_of(app)),
            (None, None) => None,
        })
    }

    /// The cache that a flag or `VKWARM_APP` names.
    pub fn named(&self) -> Result<Option<Cache>> {
        match self.context.startup.non_empty_variable("VKWARM_APP") {
            Some(app) if self.app.is_none() && self.file.is_none() => {
                Ok(Some(self.context.home()?.cache_of(&app.to_string_lossy())))
            }
            _ => self.flagged(),
        }
    }

    /// The cache to add to: the one named, else the default. It is missing, or else usable.
    pub fn destination(&self) -> Result<Cache> {
        match self.named()? {
            Some(cache) => cache.checked(),
            None => self.context.home()?.cache_of(DEFAULT_APP).checked(),
        }
    }

    /// The caches to work on: the one named, else every app's. Each exists and is usable.
    pub fn existing(&self) -> Result<Vec<Cache>> {
        let open = |cache: &Cache| {
            if !cache.path.exists() {
                lock::merge_parts_unless_busy(cache, self.context);
            }
            Snapshot::open(&cache.path).map(drop).map_err(Error::BadCache)
        };
        let Some(cache) = self.named()? else {
            let home = self.context.home()?;
            let mut caches = home.caches().map_err(Error::file("list", home.apps()))?;
            caches.retain(|cache| self.context.or_warn(open(cache)).is_some());
            return Ok(caches);
        };
        if let (Some(app), None, false) = (&cache.app, self.file, cache.has_anything()) {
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
}

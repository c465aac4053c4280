//! Which caches a command works on.

use std::path::Path;

use vkwarm_cache_format::Snapshot;

use crate::{
    cache::Cache,
    context::Context,
    error::{Error, Result},
    home::DEFAULT_APP,
    lock, rebuild, unreadable,
};

/// The user's choice of cache, by flags or by `VKWARM_APP`.
#[derive(Clone, Copy)]
pub struct CacheSelection<'a> {
    /// The value of `--app`.
    pub app: Option<&'a str>,
    /// The value of `--cache`.
    pub file: Option<&'a Path>,
    /// Gives the home in which apps are found, and the value of `VKWARM_APP`.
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

    /// The cache to add to: the one named, else the default app's. Its file need not exist, and is
    /// an error if this release cannot use it.
    pub fn destination(&self) -> Result<Cache> {
        let cache = match self.named()? {
            Some(cache) => cache,
            None => self.context.home()?.cache_of(DEFAULT_APP),
        };
        unreadable::warn_of_parts(&cache, self.context);
        rebuild::checked(cache, self.context)
    }

    /// The caches to work on: the one named, else every app's. Each exists and is usable.
    pub fn existing(&self) -> Result<Vec<Cache>> {
        let open = |cache: &Cache| {
            unreadable::warn_of_parts(cache, self.context);
            rebuild::if_unusable(cache, self.context);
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use vkwarm_cache_format::Writer;

    use super::*;
    use crate::{home::Home, startup::Startup};

    #[test]
    fn a_file_outranks_an_app_which_outranks_the_variable_and_the_default() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::under(folder.path());
        let mut context = Context::silent(Some(home.clone()));
        let unnamed = CacheSelection { app: None, file: None, context: &context };
        assert_eq!(unnamed.destination().unwrap(), home.cache_of(DEFAULT_APP));

        let variables = [("VKWARM_APP".into(), "variable".into())].into();
        context.startup = Arc::new(Startup { variables, ..Startup::default() });
        let chosen = |app, file| CacheSelection { app, file, context: &context }.destination();
        let (inside, outside) = (home.cache_of("flag"), folder.path().join("own.vkw"));
        assert_eq!(chosen(None, None).unwrap(), home.cache_of("variable"));
        assert_eq!(chosen(Some("flag"), None).unwrap(), inside);
        assert_eq!(chosen(Some("flag"), Some(&inside.path)).unwrap(), inside);
        assert_eq!(chosen(None, Some(&outside)).unwrap(), Cache::at(&outside));
    }

    #[test]
    fn a_command_for_one_cache_needs_a_name_only_if_there_are_several() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::under(folder.path());
        let context = Context::silent(Some(home.clone()));
        let only = |app| {
            let selection = CacheSelection { app, file: None, context: &context };
            selection.only_existing().map_err(|error| error.to_string())
        };
        let create = |app| {
            let cache = home.cache_of(app);
            std::fs::create_dir_all(cache.path.parent().unwrap()).unwrap();
            Writer::open(&cache.path).unwrap().commit().unwrap();
            cache
        };
        assert!(only(None).unwrap_err().starts_with("there is no cache yet"));
        let first = create("b");
        assert_eq!(only(None), Ok(first.clone()));
        create("a");
        assert_eq!(only(None).unwrap_err(), "say which app with --app: a, b");
        assert_eq!(only(Some("b")), Ok(first));
        assert!(only(Some("c")).unwrap_err().starts_with("no app is called"));
    }
}

//! Going on past a part or an app that cannot be used, such as one that `sudo` has left.

use vkwarm_cache_format::Folder;

use crate::{
    cache::Cache,
    context::Context,
    error::{Error, Result},
    notice::Notice,
};

/// Warns of each part of `cache` that cannot be read, and so is not merged.
pub fn warn_of_parts(cache: &Cache, context: &Context) {
    for error in Folder::of(&cache.path).unreadable_parts() {
        context.notify(Notice::Skipped(error.into()));
    }
}

/// What `work` gives for each of `caches`. Those on which it fails are skipped with a warning,
/// unless it fails on all.
pub fn skip_failing<T>(
    caches: Vec<Cache>,
    context: &Context,
    mut work: impl FnMut(Cache) -> Result<T>,
) -> Result<Vec<T>> {
    let (mut done, mut errors) = (Vec::new(), Vec::new());
    for cache in caches {
        match work(cache) {
            Ok(value) => done.push(value),
            Err(error) => errors.push(error),
        }
    }
    let last = errors.pop_if(|_| done.is_empty());
    errors.into_iter().for_each(|error| context.notify(Notice::Skipped(error)));
    last.map_or(Ok(done), Err)
}

/// Those of `caches` that can be written, with a warning for each other. If there is only one, it
/// is kept, so that its error ends the command.
pub fn skip_unwritable(caches: Vec<Cache>, context: &Context) -> Result<Vec<Cache>> {
    if caches.len() == 1 {
        return Ok(caches);
    }
    skip_failing(caches, context, |cache| match Folder::of(&cache.path).check_writable() {
        Err(error) if !error.is_disk_full() => Err(Error::BadCache(error)),
        _ => Ok(cache),
    })
}

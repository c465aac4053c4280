//! The caches that `stats` and `inspect` look at: the user's own, or a temporary one of their inputs.

use std::path::PathBuf;

use vkwarm_store::{Cache, CacheSelection, PipelineProblem, TempCache, import::Sources};

use crate::error::{Error, Result};

/// A temporary cache of some inputs.
pub struct Imported {
    temporary: TempCache,
    /// The pipelines that the inputs do not hold whole.
    pub broken: Vec<PipelineProblem>,
}

/// The sources at `inputs`, which stand in place of a cache. `None` if there are no inputs.
pub fn sources(inputs: &[PathBuf], caches: CacheSelection) -> Result<Option<Sources>> {
    if !inputs.is_empty() && caches.flagged()?.is_some() {
        return Err(Error::Usage("give inputs, or --app or --cache, but not both".into()));
    }
    Ok((!inputs.is_empty()).then(|| Sources::find(inputs)).transpose()?)
}

impl Imported {
    pub fn new(sources: Sources, caches: CacheSelection) -> Result<Self> {
        let temporary = TempCache::new()?;
        let broken = sources.import(&temporary.cache, caches.context)?;
        match caches.context.control.is_interrupted() {
            true => Err(Error::Interrupted),
            false => Ok(Self { temporary, broken }),
        }
    }

    pub fn cache(&self) -> Cache {
        self.temporary.cache.clone()
    }
}

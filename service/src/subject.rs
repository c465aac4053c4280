//! The caches that `stats`, `inspect` and `repro` look at: the user's own, or a temporary one of their inputs.

use std::path::PathBuf;

use vkwarm_recipe::{Kind, foz::Pipeline};
use vkwarm_store::{Cache, CacheSelection, PipelineProblem, TempCache, import::Sources};

use crate::{
    error::{Error, Result},
    lookup::{self, Found},
};

const KINDS: [Kind; 3] = [Kind::Graphics, Kind::Compute, Kind::RayTracing];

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

/// The pipeline that `name` fits, in the `imported` inputs or else in the user's caches.
pub fn find(name: &str, imported: Option<&Imported>, caches: CacheSelection) -> Result<Found> {
    let Some(imported) = imported else {
        return lookup::find(name, &caches.some_existing()?, caches.context);
    };
    lookup::find(name, &[imported.cache()], caches.context).map_err(|error| {
        let is_named = |it: &&PipelineProblem| {
            let stand_ins = lookup::parse_foz_name(name)
                .into_iter()
                .flat_map(|hash| KINDS.map(|kind| Pipeline::stand_in(kind, hash)));
            it.identity.to_string() == name
                || stand_ins.into_iter().any(|stand_in| stand_in == it.identity)
        };
        imported.broken.iter().find(is_named).map_or(error, |it| {
            Error::Usage(format!("{name} cannot be read from the inputs: {}", it.reason))
        })
    })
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

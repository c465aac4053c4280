//! Adding the shaders in a program's files to its cache.

use std::path::Path;

use serde::Serialize;
use vkwarm_store::{
    Cache, CacheSelection, Context, damaged_parts,
    import::{
        Batch,
        scan::{Found, Tree},
    },
    ledger::Ledger,
    repair,
};

use crate::error::Result;

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub cache: Cache,
    #[serde(flatten)]
    pub found: Found,
}

/// Adds the shaders in the files under `folder` to the selected cache.
pub fn scan(folder: &Path, caches: CacheSelection, context: &Context) -> Result<Report> {
    let is_plain = caches.named()?.is_some() || caches.existing()?.is_empty();
    let cache = if is_plain { caches.destination()? } else { caches.only_existing()? };
    let tree = Tree::list(folder)?;
    context.control.catch_signals();
    repair::before_writing(&cache, &Ledger::open(context), context);
    let mut batch = Batch::begin(&cache.path, context)?;
    let found = tree.scan(&mut batch)?;
    batch.finish()?;
    damaged_parts::report(&cache, context);
    Ok(Report { cache, found })
}

//! `vkwarm scan`.

use std::path::Path;

use serde::Serialize;

use crate::{
    cli::Common,
    control::Control,
    error::{Result, Status},
    home::Cache,
    import::{
        Batch,
        scan::{Found, Tree},
    },
};

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    cache: Cache,
    #[serde(flatten)]
    found: Found,
}

pub fn run(folder: &Path, common: &Common) -> Result<Status> {
    let is_plain = common.named()?.is_some() || common.existing()?.is_empty();
    let cache = if is_plain { common.destination()? } else { common.only_existing()? };
    let (tree, control) = (Tree::list(folder)?, Control::new(None));
    let mut batch = Batch::begin(&cache.path, &control)?;
    let found = tree.scan(&mut batch, common.progress)?;
    batch.finish()?;
    common.print(&Report { cache, found }, |Report { cache, found }| {
        let mut lines = found.lines();
        lines.push(format!("  for {}", cache.title()));
        lines
    });
    Ok(if control.is_interrupted() { Status::Interrupted } else { Status::Done })
}

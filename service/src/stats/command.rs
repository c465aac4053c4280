//! Compiling a cache or some inputs for their statistics and times.

use std::{
    io::{self, Write},
    path::PathBuf,
    slice,
};

use serde::Serialize;
use vkwarm_cache_format::Snapshot;
use vkwarm_coordinator::{
    Coordinator, Finished,
    driver::{Driver, DriverRequest},
    options::{Options, ResourceLimits},
    resources::Share,
    totals::Totals,
};
use vkwarm_protocol::description::Detail;
use vkwarm_recipe::Kind;
use vkwarm_store::{CacheSelection, Context, ledger::Ledger};

use super::{
    compile_time::CompileTime,
    origins::Origins,
    write::{self, Entry},
};
use crate::{
    error::{Error, Result},
    lookup,
    report::StampView,
    subject::{self, Imported},
};

/// The options of `vkwarm stats`.
pub struct Request {
    pub inputs: Vec<PathBuf>,
    pub only: Vec<String>,
    /// Whether the driver is asked for statistics, and not only timed.
    pub wants_statistics: bool,
    /// How many of the slowest pipelines and shaders are named.
    pub top: usize,
    pub limits: ResourceLimits,
    pub driver: DriverRequest,
}

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub stamp: StampView,
    #[serde(flatten)]
    pub totals: Totals,
    /// The rows of the CSV.
    pub rows: usize,
    pub compile_time: CompileTime,
    #[serde(skip)]
    origins: Origins,
    /// Each described pipeline's hashes, in order of first use.
    #[serde(skip)]
    entries: Vec<Entry>,
}

/// Has workers compile each pipeline once. No cache gains or loses a result.
pub fn stats(request: &Request, caches: CacheSelection, context: &Context) -> Result<Report> {
    let (choice, sources) =
        (request.driver.choice(context)?, subject::sources(&request.inputs, caches)?);
    context.control.catch_signals();
    let origins = sources.as_ref().map(Origins::of).transpose()?;
    let imported = sources.map(|sources| Imported::new(sources, caches)).transpose()?;
    let cache = imported.as_ref().map_or_else(|| caches.only_existing(), |it| Ok(it.cache()))?;
    let mut options = Options {
        is_order_free: true,
        derived: !request.only.is_empty(),
        ..Options::new(request.limits, Share::Half, &context.config)
    };
    options.focus.only = lookup::find_all(&request.only, slice::from_ref(&cache), context)?;

    let ledger = Ledger::open(context);
    let mut coordinator = Coordinator::new(
        Driver::find(choice, &ledger, &context.control)?,
        options,
        &ledger,
        context,
    );
    let detail = if request.wants_statistics { Detail::Statistics } else { Detail::Times };
    let Finished { mut totals, error } = coordinator.describe(&cache, detail)?;
    error.map_or(Ok(()), Err)?;
    if context.control.is_interrupted() {
        return Err(Error::Interrupted);
    }
    let broken = imported.iter().filter(|_| request.only.is_empty()).flat_map(|it| &it.broken);
    broken.for_each(|problem| totals.add_problem(problem.clone()));

    let snapshot = Snapshot::open(&cache.path)?;
    let mut origins = origins.unwrap_or_else(|| Origins::one(cache.title()));
    origins.rename(|former| snapshot.current_name(former).unwrap_or(former));
    let (mut entries, mut rows) = (Vec::new(), 0);
    for (identity, description) in totals.descriptions.iter() {
        let Some(usage) = snapshot.usage(identity)? else { continue };
        for foz_name in lookup::foz_names(identity, &usage) {
            entries.push(Entry {
                first_use: usage.first_use,
                foz_name,
                kind: usage.kind,
                identity,
            });
            rows += description.executables.len();
        }
    }
    entries.sort_by_key(|it| (origins.name(it.identity, it.foz_name), it.first_use, it.foz_name));
    let compile_time = CompileTime::of(&totals.descriptions, &snapshot, request.top)?;
    Ok(Report {
        stamp: coordinator.driver.known_stamp().into(),
        totals,
        rows,
        compile_time,
        origins,
        entries,
    })
}

impl Report {
    /// Whether any of the recipes is of shader objects.
    pub fn has_shader_objects(&self) -> bool {
        self.entries.iter().any(|entry| entry.kind == Kind::ShaderObjects)
    }

    /// Writes the statistics as CSV.
    pub fn write_csv(&self, output: impl Write) -> io::Result<()> {
        write::write(&self.entries, &self.origins, &self.totals.descriptions, output)
    }
}

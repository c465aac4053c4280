//! Bringing pipelines and shaders into a cache: from seeds, archives and a program's own files, and
//! by deriving them from what it has.

mod archives;
mod batch;
mod bookmark;
pub mod derive;
pub mod scan;
mod seeds;

use std::path::{Path, PathBuf};

pub use batch::{Batch, Halt};
pub use bookmark::forget_imports;
use vkwarm_cache_format::seed::Seed;
use vkwarm_recipe::foz;

use crate::{
    control::Control,
    engine::Trouble,
    error::{Error, Result},
    home::Cache,
    report::{progress, say},
};

/// What to add to a cache beyond its inputs.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Extras {
    /// Look for shaders in this folder of the program's files
    #[arg(long = "scan", value_name = "DIR")]
    pub scans: Vec<PathBuf>,
    /// Also compile pipelines that were never recorded, derived from those that were
    #[arg(long)]
    pub full: bool,
    /// The most pipelines that --full derives
    #[arg(long, value_name = "N", default_value_t = vkwarm_predict::derive::Options::default().limit)]
    pub max_derived: usize,
    /// The program's version [default: what it tells Vulkan]
    #[arg(long, value_name = "VERSION")]
    pub app_version: Option<String>,
}

/// Files that have been checked, and not yet imported.
#[derive(Default)]
pub struct Sources {
    archives: foz::Inputs,
    seeds: Vec<Seed>,
    scans: Vec<scan::Tree>,
    /// How many pipelines to derive at most, if any.
    derive: Option<usize>,
    progress: progress::Style,
}

impl Sources {
    /// Checks every path, and changes nothing.
    pub fn find(paths: &[PathBuf]) -> Result<Self> {
        let (mut seeds, mut others) = (Vec::new(), Vec::new());
        for path in paths {
            let found = seeds::find(path)?;
            let has_archives = || {
                !foz::Inputs::find(std::slice::from_ref(path))
                    .map_err(Error::from)
                    .is_err_and(|it| it.is_empty_folder())
            };
            if found.is_empty() || path.is_dir() && has_archives() {
                others.push(path.clone());
            }
            seeds.extend(found);
        }
        let archives = foz::Inputs::find(&others).map_err(|error| match error.cause {
            foz::Cause::Foreign => Error::NotAnInput(error.path),
            _ => error.into(),
        })?;
        Ok(Self { archives, seeds, ..Self::default() })
    }

    /// Checks and adds the `extras`.
    pub fn with(mut self, extras: &Extras, progress: progress::Style) -> Result<Self> {
        self.scans =
            extras.scans.iter().map(|root| scan::Tree::list(root)).collect::<Result<_>>()?;
        Ok(Self { derive: extras.full.then_some(extras.max_derived), progress, ..self })
    }

    /// The seeds among them.
    pub fn seeds(&self) -> &[Seed] {
        &self.seeds
    }

    /// The seeds, and all the rest.
    pub fn split_off_seeds(mut self) -> (Vec<Seed>, Self) {
        (std::mem::take(&mut self.seeds), self)
    }

    /// Whether there is nothing to add.
    pub fn is_empty(&self) -> bool {
        self.archives.archives.is_empty()
            && self.seeds.is_empty()
            && self.scans.is_empty()
            && self.derive.is_none()
    }

    /// Imports what `cache` has not seen, and returns the pipelines that no input holds whole.
    pub fn import(mut self, cache: &Cache, control: &Control) -> Result<Vec<Trouble>> {
        if let [first, more @ ..] = &self.archives.skipped[..] {
            let more =
                if more.is_empty() { String::new() } else { format!(", and {} more", more.len()) };
            say::note(format_args!("skipped {first}{more}"));
        }
        let has_inputs = !self.archives.archives.is_empty() || !self.seeds.is_empty();
        let mut batch = Batch::begin(&cache.path, control)?;
        seeds::import(&mut self.seeds, &mut batch)?;
        let broken = archives::import(self.archives, &mut batch, self.progress)?;
        if has_inputs && control.must_stop() {
            say::note("the inputs may not have been read to their end, so the counts can be short");
        }
        for tree in self.scans {
            tree.scan(&mut batch, self.progress)?.lines().iter().for_each(say::note);
        }
        self.derive.map_or(Ok(()), |limit| derive::refresh(&mut batch, limit))?;
        batch.finish()?;
        Ok(broken)
    }
}

/// A cache that lasts as long as this value, for commands that look at inputs and keep nothing.
pub struct Sketch {
    /// The cache.
    pub cache: Cache,
    folder: tempfile::TempDir,
}

impl Sketch {
    /// An empty one, in the folder for temporary files.
    pub fn new() -> Result<Self> {
        let folder = tempfile::TempDir::with_prefix("vkwarm-");
        let folder = folder.map_err(Error::file("write in", std::env::temp_dir()))?;
        Ok(Self { cache: Cache::at(&folder.path().join("cache")), folder })
    }

    /// Its folder, for other files of the same life.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }
}

//! Which files an output may replace, and replacing one.

use std::{
    collections::BTreeSet,
    io::{self, BufWriter, Write},
    path::Path,
};

use vkwarm_bundle::SecretKey;
use vkwarm_cache_format::seed;
use vkwarm_platform::temporary;
use vkwarm_recipe::foz::{self, Imported, Inputs};
use vkwarm_store::user_file;

use crate::error::{Error, Result};

/// An archive with more pipelines than this is not one pipeline with its libraries.
const MAX_PIPELINES_OF_A_REPRO: usize = 64;

/// Fails if `path` is a cache, a cache's backup or a secret key, which no output replaces.
pub fn check_replaceable(path: &Path) -> Result<()> {
    if vkwarm_store::is_a_cache(path) {
        return Err(occupied(path, "a cache"));
    }
    if vkwarm_store::is_a_backup(path) {
        return Err(occupied(path, "a cache's backup"));
    }
    match user_file::read_text(path).is_ok_and(|text| text.parse::<SecretKey>().is_ok()) {
        true => Err(occupied(path, "a secret key")),
        false => Ok(()),
    }
}

/// As [`check_replaceable`], for a report. That replaces no file of recordings either.
pub fn check_replaceable_by_report(path: &Path) -> Result<()> {
    check_replaceable(path)?;
    match path.is_file() && (seed::is_seed(path) || Inputs::find(&[path.into()]).is_ok()) {
        true => Err(occupied(path, "a file of recordings")),
        false => Ok(()),
    }
}

/// As [`check_replaceable`], for `repro`. Without `force`, that replaces only an empty file, or an
/// archive of one pipeline.
pub fn check_replaceable_by_repro(path: &Path, force: bool) -> Result<()> {
    check_replaceable(path)?;
    let has_contents = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    if has_contents && !force && !is_archive_of_one_pipeline(path) {
        return Err(Error::Usage(format!(
            "{} exists, and is not an archive of one pipeline; name another file, or give --force \
             to replace it",
            path.display()
        )));
    }
    Ok(())
}

/// A file that is being written, and replaces the one at its path only once it is whole.
pub struct Draft<'a> {
    path: &'a Path,
    real_path: std::path::PathBuf,
    file: tempfile::NamedTempFile,
}

impl<'a> Draft<'a> {
    /// Fails if no file can be written at `path`.
    pub fn new(path: &'a Path) -> Result<Self> {
        let begin = || {
            let real_path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            if real_path.exists() && !real_path.is_file() {
                return Err(io::Error::other("it is not a plain file"));
            }
            Ok(Self {
                path,
                file: temporary::file_in(real_path.parent().unwrap_or(&real_path))?,
                real_path,
            })
        };
        begin().map_err(unwritable(path))
    }

    /// Has `write` fill the file, and puts it in place.
    pub fn finish(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut output = BufWriter::new(self.file.as_file());
        write(&mut output).and_then(|()| output.flush()).map_err(unwritable(self.path))?;
        drop(output);
        temporary::persist(self.file, &self.real_path).map_err(unwritable(self.path))
    }
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| vkwarm_store::Error::Output { path: path.into(), source }.into()
}

fn occupied(path: &Path, what: &str) -> Error {
    Error::Usage(format!("{} is {what}; name another file", path.display()))
}

/// Whether `path` is a whole archive of one pipeline, and of the libraries that it is linked from.
fn is_archive_of_one_pipeline(path: &Path) -> bool {
    let Ok(inputs) = Inputs::find(&[path.into()]) else { return false };
    let (mut pipelines, mut referred_to) = (BTreeSet::new(), BTreeSet::new());
    let imported = foz::import(&inputs, |item| {
        if let Imported::Object { hash, object } = item
            && object.kind.is_pipeline()
        {
            pipelines.insert(hash);
            referred_to.extend(object.references().into_iter().flatten().map(|it| it.hash));
        }
        if pipelines.len() > MAX_PIPELINES_OF_A_REPRO { Err(()) } else { Ok(()) }
    });
    let is_whole = |report: foz::Report| {
        report.broken == 0 && report.archives.iter().all(|it| it.damaged + it.cut_off == 0)
    };
    imported.is_ok_and(is_whole) && pipelines.difference(&referred_to).count() == 1
}

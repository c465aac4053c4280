//! Fossilize's folder database, which RenderDoc exports: a file `<tag>.<hash>.json` for each entry.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufWriter, Read},
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::{Archive, Cause, InputError, Role, Tag, Writer, inputs::error, limits};

/// A folder with at least one pipeline's file in it.
#[derive(Clone, Debug)]
pub struct FolderDatabase {
    /// Where it is.
    pub path: PathBuf,
    entries: Vec<(Tag, u64, PathBuf)>,
}

impl FolderDatabase {
    /// The databases at `path` and under it.
    pub fn find(path: &Path) -> Vec<Self> {
        let mut folders = BTreeMap::<PathBuf, Vec<_>>::new();
        for file in WalkDir::new(path)
            .min_depth(1)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .flatten()
        {
            if let Some((tag, hash)) = entry_name(file.path()).filter(|_| file.path().is_file()) {
                let folder = file.path().parent().unwrap_or(path).into();
                folders.entry(folder).or_default().push((tag, hash, file.into_path()));
            }
        }
        let all = folders.into_iter().map(|(path, entries)| Self { path, entries });
        all.filter(|it| it.entries.iter().any(|entry| entry.0.pipeline_kind().is_some())).collect()
    }

    /// Copies its entries into a new archive at `path`, which can then be imported.
    pub fn pack(&self, path: &Path) -> Result<Archive, InputError> {
        let unwritable = |cause| error(&self.path, Cause::NotPacked(cause));
        let output = BufWriter::new(File::create(path).map_err(unwritable)?);
        let mut writer = Writer::uncompressed(output).map_err(unwritable)?;
        for (tag, hash, file) in &self.entries {
            // The import refuses an entry that is one byte over the limit, as it does in an archive.
            let (limit, mut bytes) = (u64::from(limits::ENTRY_SIZE) + 1, Vec::new());
            let read = File::open(file).and_then(|it| it.take(limit).read_to_end(&mut bytes));
            read.map_err(|cause| error(file, cause.into()))?;
            let payload = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
            writer.entry(*tag, *hash, payload).map_err(unwritable)?;
        }
        writer.finish().map_err(unwritable)?;
        let length = path.metadata().map_err(unwritable)?.len();
        Ok(Archive { path: path.into(), role: Role::Recipes, length, imported_until: 0 })
    }
}

fn entry_name(path: &Path) -> Option<(Tag, u64)> {
    let name = path.file_name()?.to_str()?.to_ascii_lowercase();
    let (tag, hash) = name.strip_suffix(".json")?.split_once('.').filter(|it| it.1.len() == 16)?;
    Some((
        Tag::from_number(u64::from_str_radix(tag, 16).ok()?)?,
        u64::from_str_radix(hash, 16).ok()?,
    ))
}

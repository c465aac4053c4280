//! A cache as its readers see it.

use std::{
    collections::BTreeMap,
    fs::File,
    path::{Path, PathBuf},
    sync::{Arc, PoisonError, RwLock},
};

use vkwarm_platform::file::{self as platform_file, FileId};
use vkwarm_recipe::{Hash, Kind, Object};

use super::{ResultReader, View};
use crate::{
    Compiled, Error, Generation, KnownProfile, KnownStamp, KnownVariant, Outcome, Result, Revision,
    ShaderUse, Usage, Verdict,
    file::{Entry, Log, Table, header, open_cache},
    values::{
        self,
        outcome::{self, COMPILED, Stored},
    },
};

/// A cache as of one commit. It takes no lock, and any number of threads can share it.
///
/// Looking up a damaged record gives [`Error::Damaged`]; listings leave it out. When the header or
/// the index is damaged, the whole file is read once to find every intact record.
pub struct Snapshot {
    /// The cache's path, where a compaction puts its new file. `None` if the snapshot was made from
    /// an open file.
    path: Option<PathBuf>,
    current: RwLock<(Arc<View>, Option<FileId>)>,
    pub(crate) result_reader: ResultReader,
}

impl Snapshot {
    /// Opens the cache at `path`. A file with no bytes is an empty cache.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::follow(path.as_ref(), true)
    }

    /// As [`open`](Self::open), for a reader that has no time or memory to read the whole file:
    /// a lookup that meets a damaged index gives [`Error::Damaged`].
    pub fn open_without_salvage(path: impl AsRef<Path>) -> Result<Self> {
        Self::follow(path.as_ref(), false)
    }

    /// Reads an open cache. It sees later commits, but not a compaction's new file.
    pub fn from_file(file: File) -> Result<Self> {
        Self::of_log(Log::new(Arc::new(file), Path::new("the cache")))
    }

    pub(crate) fn of_log(log: Log) -> Result<Self> {
        let current = RwLock::new((Arc::new(View::open(log, true)?), None));
        Ok(Self { path: None, current, result_reader: ResultReader::default() })
    }

    fn follow(path: &Path, may_salvage: bool) -> Result<Self> {
        let current = RwLock::new(open_view(path, may_salvage)?);
        let path = std::path::absolute(path).map_err(Error::io("find", path))?;
        Ok(Self { path: Some(path), current, result_reader: ResultReader::default() })
    }

    pub(crate) fn view(&self) -> Arc<View> {
        Arc::clone(&self.current.read().unwrap_or_else(PoisonError::into_inner).0)
    }

    /// Moves to the latest commit, and says whether there was a newer one. It follows a file that
    /// was replaced, and stays with one that was deleted. After an error, nothing has changed.
    pub fn refresh(&self) -> Result<bool> {
        let (view, id) = self.current.read().unwrap_or_else(PoisonError::into_inner).clone();
        let replaced = |path: &&Path| {
            platform_file::id_and_metadata(path).is_ok_and(|(now, _)| Some(now) != id)
        };
        let next = match self.path.as_deref().filter(replaced) {
            Some(path) => open_view(path, view.may_salvage)?,
            None if header::latest(&view.log)? == view.slot => return Ok(false),
            None => (Arc::new(View::open(view.log.clone(), view.may_salvage)?), id),
        };
        let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
        if Arc::ptr_eq(&current.0, &view) {
            *current = next;
            return Ok(true);
        }
        // Another thread refreshed first, perhaps to an older commit than this call must see.
        drop(current);
        self.refresh().map(|_| true)
    }

    /// Reads the part of the index that lookups of results share, up to 2 MiB, so that the first
    /// ones are as quick as later ones. Until a refresh finds a new commit, another call is free.
    pub fn preload(&self) {
        self.view().preload();
    }

    /// Counters that change when the contents do.
    pub fn revision(&self) -> Revision {
        self.view().revision
    }

    /// The object named `hash`.
    pub fn object(&self, hash: Hash) -> Result<Option<Object>> {
        self.view().object(hash)
    }

    /// Whether the index lists the object. It is not read, so it may yet prove damaged.
    pub fn has_object(&self, hash: Hash) -> Result<bool> {
        Ok(self.view().find(Table::Object.key(hash))?.is_some())
    }

    /// The kind and hash of every object, in order of hash, from the index alone.
    pub fn objects(&self) -> impl Iterator<Item = Result<(Kind, Hash)>> + use<> {
        let named = |entry: Entry| Some((Kind::from_byte(entry.class)?, entry.key.hash));
        self.view().entries(Some(Table::Object)).filter_map(move |it| it.map(named).transpose())
    }

    /// Every shader whose code is here, in order of hash, from the index alone.
    pub fn shaders(&self) -> impl Iterator<Item = Result<Hash>> + use<> {
        let shader = |(kind, hash)| (kind == Kind::Shader).then_some(hash);
        self.objects().filter_map(move |object| object.map(shader).transpose())
    }

    /// A pipeline's history.
    pub fn usage(&self, identity: Hash) -> Result<Option<Usage>> {
        self.view().decoded(Table::Usage.key(identity))
    }

    /// Every pipeline's identity and history, in order of identity.
    pub fn usages(&self) -> impl Iterator<Item = Result<(Hash, Usage)>> + use<> {
        self.view().named(Table::Usage)
    }

    /// The launches that created a shader.
    pub fn shader_use(&self, shader: Hash) -> Result<Option<ShaderUse>> {
        self.view().decoded(Table::ShaderUse.key(shader))
    }

    /// Every shader that a launch created, in order of hash.
    pub fn shader_uses(&self) -> impl Iterator<Item = Result<(Hash, ShaderUse)>> + use<> {
        self.view().named(Table::ShaderUse)
    }

    /// Every profile, by id.
    pub fn profiles(&self) -> Result<BTreeMap<Hash, KnownProfile>> {
        self.view().named(Table::Profile).collect()
    }

    /// Every generation, by id.
    pub fn generations(&self) -> Result<BTreeMap<Hash, Generation>> {
        self.view().named(Table::Generation).collect()
    }

    /// Every stamp, by id.
    pub fn stamps(&self) -> Result<BTreeMap<Hash, KnownStamp>> {
        self.view().named(Table::Stamp).collect()
    }

    /// Every variant, by id.
    pub fn variants(&self) -> Result<BTreeMap<Hash, KnownVariant>> {
        self.view().named(Table::Variant).collect()
    }

    /// A pipeline's outcome under a variant; `None` if it was never tried.
    pub fn outcome(&self, variant: Hash, identity: Hash) -> Result<Option<Outcome>> {
        let parse = |entry: &Entry, value: &[u8]| Stored::parse(entry.class, value)?.outcome();
        self.view().get(outcome::key(variant, identity), parse)
    }

    /// The variant, identity and outcome of everything that was tried, in no useful order.
    pub fn outcomes(&self) -> impl Iterator<Item = Result<(Hash, Hash, Outcome)>> + use<> {
        self.view().list(Table::Outcome, |entry, value| {
            let stored = Stored::parse(entry.class, value)?;
            Some((stored.variant, stored.identity, stored.outcome()?))
        })
    }

    /// Reads a result into `compiled`, reusing its buffers, and returns whether there is one. After
    /// anything but `Ok(true)`, the contents of `compiled` are unspecified.
    pub fn result(&self, variant: Hash, identity: Hash, compiled: &mut Compiled) -> Result<bool> {
        let view = self.view();
        match view.find(outcome::key(variant, identity))? {
            Some(entry) if entry.class == COMPILED => {
                self.result_reader.assemble(&view, &entry, compiled).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// What the SPIR-V validator found in a shader.
    pub fn verdict(&self, shader: Hash) -> Result<Option<Verdict>> {
        self.view().decoded(Table::Verdict.key(shader))
    }

    /// The shader that a driver's module identifier stands for.
    pub fn shader_by_identifier(&self, algorithm: Hash, identifier: &[u8]) -> Result<Option<Hash>> {
        self.view().decoded(values::identifier_key(algorithm, identifier))
    }

    /// The note named `key`. A damaged note counts as missing.
    pub fn note(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let note = self.view().decoded::<(String, Vec<u8>)>(values::note_key(key));
        Ok(crate::error::intact(note)?.flatten().map(|(_, value)| value))
    }

    /// Every note whose key starts with `prefix`.
    pub fn notes(&self, prefix: &str) -> Result<BTreeMap<String, Vec<u8>>> {
        let notes = self.view().list(Table::Note, |_, it| values::decode::<(String, Vec<u8>)>(it));
        notes
            .filter(|note| note.as_ref().map_or(true, |(key, _)| key.starts_with(prefix)))
            .collect()
    }
}

fn open_view(path: &Path, may_salvage: bool) -> Result<(Arc<View>, Option<FileId>)> {
    let file = open_cache(path, false)?.ok_or_else(|| Error::Missing { path: path.to_owned() })?;
    let id = platform_file::id_of(&file).map_err(Error::io("read", path))?;
    Ok((Arc::new(View::open(Log::new(Arc::new(file), path), may_salvage)?), Some(id)))
}

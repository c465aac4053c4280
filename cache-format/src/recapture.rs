//! Giving the recordings of a seed or a bundle the names that the present capture rules give them.
//!
//! They go through a temporary cache and its migration. So they may come in any order, they need
//! not fit in memory, and their uses are summed before they meet those of the cache that takes them.

use std::path::Path;

use vkwarm_platform::temporary::TemporaryFolder;
use vkwarm_recipe::{Hash, Kind, Object};

use crate::{
    Error, Record, Result, Snapshot, Usage, Writer,
    file::{Entry, Table},
    values::parse_object,
};

/// Collects objects that earlier capture rules may have made.
pub struct Recapture {
    writer: Writer,
    _folder: TemporaryFolder,
}

/// The objects of a [`Recapture`] as the present capture rules make them, in a temporary file.
pub struct Recaptured {
    snapshot: Snapshot,
    /// How many fewer pipelines there are than were added, as several have become one.
    pub duplicates: u64,
}

impl Recapture {
    /// Starts with no objects. Temporary files go in `folder`.
    pub fn new(folder: &Path) -> Result<Self> {
        let temporary = TemporaryFolder::new_in(folder);
        let temporary = temporary.map_err(Error::io("write in", folder))?;
        Ok(Self { writer: Writer::open(temporary.path().join("cache"))?, _folder: temporary })
    }

    /// Adds an object, with its usage if it has one. Shaders never change, and need not be added.
    pub fn add(&mut self, object: Object, usage: Option<Usage>) -> Result<()> {
        let usage = usage.map(|usage| Record::Usage { identity: object.hash(), usage });
        let mut records = [Record::Object(object)].into_iter().chain(usage);
        records.try_for_each(|record| self.writer.put_unless_refused(&record).map(drop))
    }

    /// Applies the present capture rules. An object that is referred to and was not added takes its
    /// name from the former names of `cache`.
    pub fn finish(mut self, cache: Option<&Snapshot>) -> Result<Recaptured> {
        let pipelines =
            |writer: &Writer| writer.store.manifest.tally.sum(|it| it.table == Table::Usage).count;
        let added = pipelines(&self.writer);
        self.writer.migrate(cache.map(Snapshot::view).as_deref())?;
        let duplicates = added.saturating_sub(pipelines(&self.writer));
        Ok(Recaptured { snapshot: self.writer.snapshot()?, duplicates })
    }
}

impl Recaptured {
    /// Each object with its usage, in order of kind and then hash.
    pub fn objects(&self) -> impl Iterator<Item = Result<(Object, Option<Usage>)>> + '_ {
        (0..=u8::MAX).map_while(Kind::from_byte).flat_map(move |kind| {
            let entries = self.snapshot.view().entries(Some(Table::Object));
            let of_kind = entries.filter(move |it| !matches!(it, Ok(it) if it.class != kind as u8));
            of_kind.map(move |entry| self.read(&entry?))
        })
    }

    fn read(&self, entry: &Entry) -> Result<(Object, Option<Usage>)> {
        let object = self.snapshot.view().parse(entry, &mut Vec::new(), parse_object)?;
        Ok((object, self.snapshot.usage(entry.key.hash)?))
    }

    /// The name that the object which was added as `name` has now.
    pub fn current_name(&self, name: Hash) -> Result<Hash> {
        self.snapshot.current_name(name)
    }

    /// The old and the new name of each object that was renamed, for
    /// [`put_former_name`](Writer::put_former_name).
    pub fn former_names(&self) -> impl Iterator<Item = Result<(Hash, Hash)>> + '_ {
        let former_names = self.snapshot.former_names();
        former_names.map(|former| former.and_then(|it| Ok((it, self.current_name(it)?))))
    }
}

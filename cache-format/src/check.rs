//! Checking every record of a cache, and reporting which results, objects and pipelines are lost to
//! damage.

use std::{collections::BTreeSet, sync::Arc};

use serde::Serialize;
use vkwarm_recipe::{Hash, Kind};

use crate::{
    Result, Snapshot,
    error::intact,
    file::{
        Entry, Key, Scanner, Table,
        header::{self, Header, SLOT_OFFSETS, START},
    },
    read::View,
    values::{
        self,
        blob::{self, Blob},
        outcome::{self, Stored},
        parse_object,
    },
};

/// A record, header slot or index page that is in use and cannot be read back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Damaged {
    /// Where it starts in the file.
    pub offset: u64,
    /// What kind of thing is damaged, as a word for messages, such as "object" or "index".
    pub what: &'static str,
}

/// The findings of [`Snapshot::check`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    /// How many current records are intact.
    pub intact: u64,
    /// The damaged records, and the damaged parts of the header and the index.
    pub damaged: Vec<Damaged>,
    /// How many bytes are in no intact record, in use or not. Only compaction removes them.
    pub damaged_bytes: u64,
    /// The variant and identity of each result or outcome that is lost.
    pub lost_results: BTreeSet<(Hash, Hash)>,
    /// The objects that are lost. An import or a launch brings them back.
    pub lost_objects: BTreeSet<Hash>,
    /// The pipelines whose latest usage, recipe, or something that the recipe needs is lost.
    pub lost_pipelines: BTreeSet<Hash>,
    /// Records whose checksums hold and whose contents are wrong, which a new index would keep.
    #[serde(skip)]
    pub(crate) wrong: Vec<Key>,
}

impl Report {
    /// Whether every record, header slot and index page that is in use is intact.
    pub fn is_sound(&self) -> bool {
        self.damaged.is_empty() && self.lost_results.is_empty()
    }
}

impl Snapshot {
    /// Reads every record, inflates every object and blob, and compares each with its hash.
    pub fn check(&self) -> Result<Report> {
        let view = self.view();
        let mut check = Check::new(self, &view);
        check.structure()?;
        check.records()?;
        check.results()?;
        check.pipelines()?;
        Ok(check.report)
    }

    /// Whether the header, the index and every record's checksum hold. It inflates nothing, so it
    /// is as quick as reading the file.
    pub fn is_intact(&self) -> Result<bool> {
        let view = self.view();
        let mut check = Check::new(self, &view);
        check.structure()?;
        Ok(check.report.is_sound() && check.report.damaged_bytes == 0)
    }
}

struct Check<'a> {
    snapshot: &'a Snapshot,
    view: &'a Arc<View>,
    report: Report,
    bad_blobs: BTreeSet<Hash>,
    bad_outcomes: BTreeSet<Hash>,
}

impl<'a> Check<'a> {
    fn new(snapshot: &'a Snapshot, view: &'a Arc<View>) -> Self {
        let (report, bad_blobs, bad_outcomes) = Default::default();
        Self { snapshot, view, report, bad_blobs, bad_outcomes }
    }

    fn note(&mut self, offset: u64, what: &'static str) {
        self.report.damaged.push(Damaged { offset, what });
    }

    /// Checks the header slots and the index, and counts the bytes that are in no intact record.
    fn structure(&mut self) -> Result<()> {
        let slots = match header::read(&self.view.log)? {
            Header::Empty => [true; 2],
            Header::Committed { intact, .. } => intact,
            Header::Lost(_) => [false; 2],
        };
        for (offset, _) in SLOT_OFFSETS.into_iter().zip(slots).filter(|(_, intact)| !intact) {
            self.note(offset, "header");
        }
        match self.view.indexed(None).find_map(Result::err) {
            Some(crate::Error::Damaged { offset, .. }) => self.note(offset, "index"),
            Some(error) => return Err(error),
            None => {}
        }
        let mut scanner = Scanner::new(&self.view.log, START..self.view.end);
        self.report.damaged_bytes = self.view.end.saturating_sub(START);
        while let Some((entry, _)) = scanner.next()? {
            self.report.damaged_bytes -= entry.size() as u64;
        }
        Ok(())
    }

    /// Checks the checksum and the contents of every current record.
    fn records(&mut self) -> Result<()> {
        let (mut buffer, mut data, mut context) = (Vec::new(), Vec::new(), None);
        for entry in self.view.entries(None) {
            let entry = entry?;
            let Some(value) = intact(self.view.log.read(&entry, &mut buffer))? else {
                self.report_lost(&entry);
                continue;
            };
            let right = match entry.key.table {
                Table::Object => {
                    parse_object(&entry, value).is_some_and(|it| it.hash() == entry.key.hash)
                }
                Table::Blob => match Blob::parse(value) {
                    Some(Blob { stamp, driver_key, compressed }) => {
                        let reader = &self.snapshot.result_reader;
                        reader
                            .decompress(self.view, &compressed, &mut context, &mut data)?
                            .is_some()
                            && blob::key(stamp, driver_key, &data) == entry.key
                    }
                    None => false,
                },
                _ => values::is_well_formed(&entry, value),
            };
            if right {
                self.report.intact += 1;
            } else {
                self.report.wrong.push(entry.key);
                self.report_lost(&entry);
            }
        }
        Ok(())
    }

    fn report_lost(&mut self, entry: &Entry) {
        let (what, lost) = match entry.key.table {
            Table::Object => ("object", Some(&mut self.report.lost_objects)),
            Table::Usage => ("usage", Some(&mut self.report.lost_pipelines)),
            Table::Blob => ("binary", Some(&mut self.bad_blobs)),
            Table::Outcome => ("outcome", Some(&mut self.bad_outcomes)),
            Table::Dictionary => ("dictionary", None),
            Table::Profile => ("profile", None),
            _ => ("entry", None),
        };
        if let Some(lost) = lost {
            lost.insert(entry.key.hash);
        }
        self.note(entry.offset, what);
    }

    /// Finds the results that need a blob that is damaged or gone.
    fn results(&mut self) -> Result<()> {
        let results = self.view.list(Table::Outcome, |entry, value| {
            let stored = Stored::parse(entry.class, value)?;
            let blobs: Option<Vec<Key>> = stored.blobs().collect();
            Some(((stored.variant, stored.identity), blobs?))
        });
        for result in results {
            let (name, blobs) = result?;
            for blob in blobs {
                if self.bad_blobs.contains(&blob.hash) || self.view.find(blob)?.is_none() {
                    self.report.lost_results.insert(name);
                }
            }
        }
        self.name_lost_outcomes()
    }

    /// Adds the damaged outcomes to the lost results. Only the key of such a record is known, which
    /// is a hash of its variant and identity, so every variant is tried with every pipeline.
    fn name_lost_outcomes(&mut self) -> Result<()> {
        if self.bad_outcomes.is_empty() {
            return Ok(());
        }
        let variants = self.snapshot.variants()?;
        for entry in self.view.entries(Some(Table::Usage)) {
            let identity = entry?.key.hash;
            let lost = |it: &&Hash| self.bad_outcomes.contains(&outcome::key(**it, identity).hash);
            let lost: Vec<_> = variants.keys().filter(lost).map(|it| (*it, identity)).collect();
            self.report.lost_results.extend(lost);
        }
        Ok(())
    }

    /// Finds the pipelines that need a lost object, directly or through other objects.
    fn pipelines(&mut self) -> Result<()> {
        if self.report.lost_objects.is_empty() {
            return Ok(());
        }
        // Most objects are pipelines that nothing refers to. To save memory, references are
        // collected only from the objects that are themselves referred to.
        let mut broken = self.report.lost_objects.clone();
        let mut users = BTreeSet::new();
        let mut passed_on = BTreeSet::new();
        for entry in self.view.entries(Some(Table::Object)) {
            let references = self.view.references(entry?.key.hash)?;
            passed_on
                .extend(references.iter().filter(|it| it.kind != Kind::Shader).map(|it| it.hash));
        }
        for &user in &passed_on {
            users.extend(self.view.references(user)?.iter().map(|used| (used.hash, user)));
        }
        let mut queue: Vec<Hash> = broken.iter().copied().collect();
        while let Some(used) = queue.pop() {
            let range = users.range((used, Hash::default())..=(used, Hash([u8::MAX; 16])));
            queue.extend(range.map(|(_, user)| *user).filter(|user| broken.insert(*user)));
        }
        for entry in self.view.entries(Some(Table::Usage)) {
            let identity = entry?.key.hash;
            let references = self.view.references(identity)?;
            if broken.contains(&identity) || references.iter().any(|it| broken.contains(&it.hash)) {
                self.report.lost_pipelines.insert(identity);
            }
        }
        Ok(())
    }
}

//! Reading a seed, one block in memory at a time.

use std::{collections::BTreeSet, env, iter, path::Path};

use vkwarm_recipe::{Hash, Kind, tree::Canonicaliser};

use super::{
    Program, Result, SeedError, Summary,
    blocks::{self, Blocks},
    error::within,
    head::{Head, Ids},
    item::Item,
    limits::{MAX_BLOCK, MAX_HEAD, MAX_OBJECTS},
    summary::Counter,
};
use crate::{KnownProfile, Recapture, Recaptured, Record};

/// An open seed.
pub struct Seed {
    blocks: Blocks,
    pub(super) head: Head,
    ids: Ids,
    first_item_block: u64,
    /// The recaptured objects that replace all stored items but the shaders. `None` if the present
    /// capture rules change no item.
    recaptured: Option<Recaptured>,
}

impl Seed {
    /// Checks the whole file against its checksum, so that a damaged, foreign or newer one is
    /// refused before any of it is used.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (blocks, mut offset) = (Blocks::open(path)?, blocks::START);
        let (head, ids) =
            Head::decode(&blocks.read(&mut offset, MAX_HEAD)?.unwrap_or_default(), path)?;
        Ok(Self { blocks, head, ids, first_item_block: offset, recaptured: None })
    }

    /// Reads the whole seed and checks every item. Afterwards the seed gives its recipes as the
    /// present capture rules make them, and adds up the uses of recipes that have become one. The
    /// file is not changed.
    pub fn recapture(&mut self) -> Result<()> {
        if self.recaptured.is_none() && self.is_outdated()? {
            let mut recapture = Recapture::new(&env::temp_dir())?;
            for item in self.stored_items() {
                let Item { object, usage, .. } = item?;
                if object.kind != Kind::Shader {
                    recapture.add(object, usage)?;
                }
            }
            self.recaptured = Some(recapture.finish(None)?);
        }
        Ok(())
    }

    fn is_outdated(&self) -> Result<bool> {
        let mut rules = Canonicaliser::default();
        for item in self.stored_items() {
            if rules.recapture(&item?.object, |name| name).is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The old and the new name of each object that [`recapture`](Self::recapture) has renamed.
    pub fn former_names(&self) -> impl Iterator<Item = Result<(Hash, Hash)>> + '_ {
        self.recaptured.iter().flat_map(Recaptured::former_names).map(|names| Ok(names?))
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.blocks.path
    }

    /// What it was recorded from.
    pub fn programs(&self) -> &BTreeSet<Program> {
        &self.head.programs
    }

    /// Counts the seed's contents, which reads the whole file and checks every item.
    pub fn summary(&self) -> Result<Summary> {
        let mut counter = Counter::new(&self.head);
        self.items().try_for_each(|item| counter.add(&item?, self.path()))?;
        Ok(Summary { size: self.blocks.size(), ..counter.summary })
    }

    /// Its contents, ready to [put](crate::Writer::put): profiles, generations, shaders, other
    /// objects, and then each pipeline followed by its usage. A link can come before its libraries.
    ///
    /// Only a forged file gives an error here, which ends the records. To keep none of such a
    /// file, commit after the last.
    pub fn records(&self) -> impl Iterator<Item = Result<Record>> + '_ {
        let known = |profile| Record::Profile(KnownProfile { profile, last_use: 0 });
        let profiles = self.head.profiles.values().cloned().map(known);
        let generations = self.head.generations.values().cloned().map(Record::Generation);
        let objects = self.items().flat_map(|item| match item {
            Ok(Item { hash: identity, object, usage }) => [
                Some(Ok(Record::Object(object))),
                usage.map(|usage| Ok(Record::Usage { identity, usage })),
            ],
            Err(error) => [Some(Err(error)), None],
        });
        profiles.chain(generations).map(Ok).chain(objects.flatten())
    }

    pub(super) fn items(&self) -> impl Iterator<Item = Result<Item>> + '_ {
        let is_replaced =
            |item: &Item| self.recaptured.is_some() && item.object.kind != Kind::Shader;
        let stored = self.stored_items().take_while(move |it| !it.as_ref().is_ok_and(is_replaced));
        let recaptured = self.recaptured.iter().flat_map(Recaptured::objects).map(|found| {
            let (object, usage) = found?;
            Ok(Item { hash: object.hash(), object, usage })
        });
        stored.chain(recaptured)
    }

    fn stored_items(&self) -> impl Iterator<Item = Result<Item>> + '_ {
        let offset = self.first_item_block;
        let mut cursor =
            Some(Cursor { seed: self, offset, block: Vec::new(), at: 0, count: 0, last: None });
        iter::from_fn(move || {
            let item = cursor.as_mut()?.advance();
            cursor.take_if(|_| item.is_err());
            item.transpose()
        })
    }
}

struct Cursor<'a> {
    seed: &'a Seed,
    /// Where the next block is.
    offset: u64,
    block: Vec<u8>,
    at: usize,
    count: u64,
    last: Option<(Kind, Hash)>,
}

impl Cursor<'_> {
    fn advance(&mut self) -> Result<Option<Item>> {
        let path = self.seed.path();
        if self.at == self.block.len() {
            (self.block, self.at) = (Vec::new(), 0);
            let Some(block) = self.seed.blocks.read(&mut self.offset, MAX_BLOCK)? else {
                return Ok(None);
            };
            self.block = block;
        }
        let decoded = Item::decode(&self.block[self.at..], &self.seed.ids);
        let (item, size) =
            decoded.ok_or_else(|| SeedError::damaged(path, "an item does not parse"))?;
        if self.last.replace(item.order()) >= Some(item.order()) {
            return Err(SeedError::damaged(path, "its items are out of order"));
        }
        self.at += size;
        self.count += 1;
        within(path, "its number of objects", self.count, MAX_OBJECTS)?;
        Ok(Some(item))
    }
}

//! Where every object of every archive is, in 40 bytes each.

use crate::foz::container::{EntryHeader, Name, Tag};

/// An entry's place in the index. Slots rise in file order, archive after archive.
pub type Slot = u32;

/// How many copies of an object are tried. Fossilize's recorder writes at most 255 siblings.
const MAX_COPIES: usize = 256;

#[derive(Clone, Copy)]
pub struct Entry {
    hash: u64,
    pub offset: u64,
    pub stored: u32,
    pub size: u32,
    pub archive: u32,
    pub tag: Tag,
    /// Whether the entry lies after the part of its archive that was imported before.
    pub is_new: bool,
    /// Whether an earlier entry of its archive has the same name. That one is used unless it is
    /// damaged.
    pub is_repeat: bool,
}

impl Entry {
    pub fn new(archive: u32, offset: u64, name: Name, header: &EntryHeader, is_new: bool) -> Self {
        let (Name { tag, hash }, &EntryHeader { stored, size, .. }) = (name, header);
        Self { hash, offset, stored, size, archive, tag, is_new, is_repeat: false }
    }

    pub fn name(&self) -> Name {
        Name { tag: self.tag, hash: self.hash }
    }
}

pub struct Index {
    entries: Vec<Entry>,
    /// Each slot paired with a digest of its name, sorted by digest, then name, then slot. The
    /// digest spares a search from looking at most entries.
    sorted: Vec<(u32, Slot)>,
}

fn digest(name: Name) -> u32 {
    (name.hash ^ name.hash >> 32) as u32
}

impl Index {
    pub fn new(mut entries: Vec<Entry>) -> Self {
        let mut sorted: Vec<_> = entries.iter().map(|it| digest(it.name())).zip(0..).collect();
        let rest = |slot: Slot| (entries[slot as usize].name(), slot);
        sorted.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| rest(a.1).cmp(&rest(b.1))));
        for pair in sorted.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let (first, second) = (entries[pair[0].1 as usize], &mut entries[pair[1].1 as usize]);
            second.is_repeat =
                first.is_new && first.name() == second.name() && first.archive == second.archive;
        }
        Self { entries, sorted }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn entry(&self, slot: Slot) -> &Entry {
        &self.entries[slot as usize]
    }

    pub fn entries(&self) -> impl Iterator<Item = (Slot, &Entry)> {
        (0..).zip(&self.entries)
    }

    /// The entries called `name`: those in `archive` first, since a name may mean different things
    /// in different archives.
    pub fn copies(&self, name: Name, archive: u32) -> impl Iterator<Item = Slot> {
        let own = self.from(name, archive).take_while(move |&it| self.entry(it).archive == archive);
        let others = std::iter::once_with(move || self.from(name, 0)).flatten();
        own.chain(others.filter(move |&it| self.entry(it).archive != archive)).take(MAX_COPIES)
    }

    fn from(&self, name: Name, archive: u32) -> impl Iterator<Item = Slot> {
        let rest = |entry: &Entry| (entry.name(), entry.archive);
        let start = self.sorted.partition_point(|&(it, slot)| {
            it.cmp(&digest(name)).then_with(|| rest(self.entry(slot)).cmp(&(name, archive))).is_lt()
        });
        let slots = self.sorted[start..].iter().map(|&(_, slot)| slot);
        slots.take_while(move |&it| self.entry(it).name() == name)
    }
}

//! Where every object of every archive is, in 36 bytes each.

use crate::foz::container::{EntryHeader, Name, Tag};

/// An entry's place in the index. Slots rise in file order, archive after archive.
pub type Slot = u32;

/// How many copies of an object are tried. Fossilize's recorder writes at most 255 siblings.
const MOST_COPIES: usize = 256;

#[derive(Clone, Copy)]
pub struct Entry {
    hash: u64,
    pub offset: u64,
    pub stored: u32,
    pub size: u32,
    pub archive: u32,
    pub tag: Tag,
    /// It is past what was imported before.
    pub is_new: bool,
    /// An earlier entry of its archive has its name, and wins unless it is damaged.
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
    /// By name, then by slot.
    sorted: Vec<Slot>,
}

impl Index {
    pub fn new(mut entries: Vec<Entry>) -> Self {
        let mut sorted: Vec<Slot> = (0..).take(entries.len()).collect();
        sorted.sort_unstable_by_key(|&slot| (entries[slot as usize].name(), slot));
        for pair in sorted.windows(2) {
            let (first, second) = (entries[pair[0] as usize], &mut entries[pair[1] as usize]);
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
        own.chain(others.filter(move |&it| self.entry(it).archive != archive)).take(MOST_COPIES)
    }

    fn from(&self, name: Name, archive: u32) -> impl Iterator<Item = Slot> {
        let start = self.sorted.partition_point(|&slot| {
            let entry = self.entry(slot);
            (entry.name(), entry.archive) < (name, archive)
        });
        self.sorted[start..].iter().copied().take_while(move |&it| self.entry(it).name() == name)
    }
}

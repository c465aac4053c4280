//! Which of the last push's entries are still wanted.
//!
//! A change to one pipeline in a hundred touches every pack, so packs are never rewritten. The
//! manifest marks the removed entries as dropped, and new packs hold the added ones.

use vkwarm_recipe::Hash;

use crate::{
    Error, Refusal, Remote, Result,
    format::{
        Digest,
        manifest::{Pack, Section},
        marks::{self, Mark},
        names,
    },
};

/// A section that has grown by more than this many doublings needs wider marks.
const MAX_GROWTH: u8 = 3;

/// The mark of each entry that a section is to hold, and a hash of them all.
#[derive(Default)]
pub struct Inventory {
    pub marks: Vec<Mark>,
    /// How many of the entries are pipelines or results.
    pub count: u64,
    hasher: blake3::Hasher,
}

impl Inventory {
    pub fn add(&mut self, subject: Hash, digest: &Digest, counts: bool) {
        self.marks.push(Mark::new(subject, digest));
        self.hasher.update(digest);
        self.count += u64::from(counts);
    }

    pub fn summary(&self) -> Digest {
        self.hasher.finalize().into()
    }
}

#[derive(Debug, PartialEq)]
pub struct Reuse {
    /// The packs to keep.
    pub packs: Vec<Pack>,
    /// The width of the marks of those packs.
    pub width: u8,
    /// For each wanted entry, whether those packs hold it.
    pub kept: Vec<bool>,
}

impl Reuse {
    pub fn nothing(wanted: usize) -> Self {
        Self { packs: Vec::new(), width: marks::width_for(wanted), kept: vec![false; wanted] }
    }

    /// What `base` has of the `wanted` entries. It fetches marks, and no pack.
    pub fn of(remote: &Remote, base: &Section, wanted: &[Mark]) -> Result<Self> {
        if marks::width_for(wanted.len()) > base.width + MAX_GROWTH {
            return Ok(Self::nothing(wanted.len()));
        }
        let fetches = base.packs.iter().map(|pack| async move {
            let marks = marks::read(&remote.object(pack.marks).await?, pack.entries(), base.width);
            marks.ok_or_else(|| Refusal::Malformed.of(names::object(&pack.marks.digest)))
        });
        match remote.wait_for_all(fetches) {
            Ok(lists) => Ok(Self::match_up(base, &lists, wanted)),
            Err(Error::Refused { .. }) => Ok(Self::nothing(wanted.len())),
            Err(error) => Err(error),
        }
    }

    /// Matches the wanted marks with the published ones. An entry is kept if exactly one wanted and
    /// one published entry have its mark. A dropped entry is never revived, since a reader may have
    /// skipped it.
    fn match_up(base: &Section, lists: &[Vec<Mark>], wanted: &[Mark]) -> Self {
        /// The pack number of an entry that is wanted, and not published.
        const WANTED: u16 = u16::MAX;
        let (mut packs, width) = (base.packs.clone(), base.width);
        let mut all: Vec<(Mark, u16, u32)> = wanted
            .iter()
            .zip(0..)
            .map(|(&mark, place)| (mark.narrowed(width), WANTED, place))
            .collect();
        for ((pack, list), number) in packs.iter().zip(lists).zip(0..) {
            let marks = list.iter().zip(0u32..);
            let live = marks.filter(|&(_, entry)| !pack.is_dropped(entry as usize));
            all.extend(live.map(|(&mark, entry)| (mark, number, entry)));
        }
        all.sort_unstable();
        let mut kept = vec![false; wanted.len()];
        for alike in all.chunk_by(|one, other| one.0 == other.0) {
            match *alike {
                [(_, pack, _), (_, WANTED, place)] if pack != WANTED => kept[place as usize] = true,
                _ => {
                    for &(_, number, entry) in alike.iter().filter(|it| it.1 != WANTED) {
                        packs[usize::from(number)].drop_entry(entry as usize);
                    }
                }
            }
        }
        // If fewer than half of the published entries are kept, all is packed anew: a first pull
        // would fetch more dropped entries than live ones.
        let published: usize = packs.iter().map(Pack::entries).sum();
        match kept.iter().filter(|&&is_kept| is_kept).count() * 2 < published {
            true => Self::nothing(wanted.len()),
            false => Self { packs, width, kept },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::Content;

    /// Which are kept, and the bits of those dropped.
    fn reuse(published: &[u8], dropped: u8, wanted: &[u8]) -> (Vec<bool>, Option<u8>) {
        let marks =
            |all: &[u8]| Vec::from_iter(all.iter().map(|&it| Mark::new(Hash([0; 16]), &[it; 32])));
        let (content, entries) = (Content::of(published), published.len() as u32);
        let packs = vec![Pack { content, entries, marks: content, dropped: vec![dropped] }];
        let base = Section { packs, width: 10, ..Section::default() };
        let Reuse { packs, kept, .. } = Reuse::match_up(&base, &[marks(published)], &marks(wanted));
        (kept, packs.first().map(|pack| pack.dropped[0]))
    }

    #[test]
    fn what_has_gone_is_dropped_and_never_comes_back() {
        assert_eq!(reuse(&[1, 2, 3], 0, &[3, 4, 1]), (vec![true, false, true], Some(0b010)));
        assert_eq!(reuse(&[1, 2, 3], 0b010, &[1, 2, 3]), (vec![true, false, true], Some(0b010)));
    }

    #[test]
    fn entries_that_share_a_mark_are_both_sent() {
        assert_eq!(reuse(&[1, 2], 0, &[1, 2, 2]), (vec![true, false, false], Some(0b10)));
    }

    #[test]
    fn packs_that_are_mostly_dropped_are_given_up() {
        assert_eq!(reuse(&[1, 2, 3], 0, &[1]), (vec![false], None));
    }
}

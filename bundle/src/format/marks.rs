//! Marks: short fingerprints of a published pack's entries, by which a push finds out what the pack
//! holds without fetching it.
//!
//! A mark has some bits of the entry's *subject*, which is the hash of the object or pipeline that
//! it is about, and some bytes of its digest. Marks decide only what a push sends: if two collided,
//! a player would compile one pipeline. Entries are packed in the order of their subjects and only
//! the steps between those are stored, so a subject costs about two bits, however many there are.

use vkwarm_recipe::Hash;

use super::{Digest, compress, encode, inflate};

/// How many bytes of an entry's digest a mark has.
const DIGEST_BYTES: usize = 3;
/// The most bits of a subject in a mark.
pub const MAX_WIDTH: u8 = 40;
/// The most bytes in the encoding of a step from one subject to the next.
const MAX_STEP: usize = 6;
/// The fewest bits of a subject in a mark, which leave a small bundle room to grow.
const MIN_WIDTH: u8 = 10;

/// The first bytes of an entry's subject, followed by the first bytes of its digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(u64);

impl Mark {
    pub fn new(subject: Hash, digest: &Digest) -> Self {
        let ([a, b, c, d, e, ..], [f, g, h, ..]) = (subject.0, *digest);
        Self(u64::from_be_bytes([a, b, c, d, e, f, g, h]))
    }

    /// The mark with only `width` bits of its subject, as it is published.
    pub fn narrowed(self, width: u8) -> Self {
        Self::join(self.subject(width), self.check(), width)
    }

    fn subject(self, width: u8) -> i64 {
        self.0.unbounded_shr(64 - u32::from(width)) as i64
    }

    fn check(self) -> [u8; DIGEST_BYTES] {
        let [.., f, g, h] = self.0.to_be_bytes();
        [f, g, h]
    }

    fn join(subject: i64, [f, g, h]: [u8; DIGEST_BYTES], width: u8) -> Self {
        let check = u64::from_be_bytes([0, 0, 0, 0, 0, f, g, h]);
        Self((subject as u64).unbounded_shl(64 - u32::from(width)) | check)
    }
}

/// The bits of a subject that tell this many entries apart.
pub fn width_for(entries: usize) -> u8 {
    (entries.next_power_of_two().ilog2() as u8).clamp(MIN_WIDTH, MAX_WIDTH)
}

/// The file of a pack's marks.
pub fn write(marks: &[Mark], width: u8) -> Vec<u8> {
    let mut last = 0;
    let step =
        |mark: &Mark| mark.subject(width) - std::mem::replace(&mut last, mark.subject(width));
    let steps: Vec<i64> = marks.iter().map(step).collect();
    marks.iter().flat_map(|mark| mark.check()).chain(compress(&encode(&steps))).collect()
}

/// The marks in the file of a pack that has this many `entries`.
pub fn read(file: &[u8], entries: usize, width: u8) -> Option<Vec<Mark>> {
    let (checks, steps) = file.split_at_checked(entries * DIGEST_BYTES)?;
    let steps = inflate(steps, (entries + 1) * MAX_STEP).ok()?;
    let steps = postcard::from_bytes::<Vec<i64>>(&steps).ok().filter(|it| it.len() == entries)?;
    let mut subject = 0i64;
    let mark = |(&check, step)| {
        subject = subject.wrapping_add(step);
        Mark::join(subject, check, width)
    };
    Some(checks.as_chunks().0.iter().zip(steps).map(mark).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::digest;

    #[test]
    fn marks_come_back_in_any_order_and_are_small_in_that_of_their_subjects() {
        let mark = |number: u32| Mark::new(Hash::of_value(&number), &digest(&encode(&number)));
        let mut marks: Vec<_> = (0..5000).map(mark).collect();
        for width in [0, 13, MAX_WIDTH] {
            let narrowed = marks.iter().map(|mark| mark.narrowed(width)).collect();
            assert_eq!(read(&write(&marks, width), 5000, width), Some(narrowed));
        }
        marks.sort();
        assert!(write(&marks, width_for(5000)).len() < 5000 * 7 / 2);
        assert_eq!(read(&write(&marks, 13), 4999, 13), None);
    }
}

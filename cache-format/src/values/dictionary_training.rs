//! Making a zstd dictionary of the pieces that most of a stamp's blobs have in common.
//!
//! zstd's own trainer tries five piece sizes, and judges them on so few blobs that it often keeps a
//! few kilobytes. One pass at one size takes a fraction of its time, and does not vary so.
#![allow(unsafe_code)]

use std::collections::BinaryHeap;

use zstd::zstd_safe::zstd_sys;

const CONTENT_SIZE: usize = 64 << 10;
/// Room for the entropy tables that come before the content.
const TABLES_SIZE: usize = 4 << 10;
const MAX_TOTAL_SAMPLE_BYTES: usize = 4 << 20;
const MAX_SAMPLE_SIZE: usize = 64 << 10;
/// How many bytes of samples the entropy tables are computed from. That takes a trial compression
/// of each sample, so only the first few are used.
const TABLE_SAMPLE_BYTES: usize = 512 << 10;

/// The content is made of pieces of this size.
const PIECE_SIZE: usize = 512;
/// Pieces are compared by their words: runs of eight bytes, at each multiple of four.
const WORD_SIZE: usize = 8;
const WORD_STEP: usize = 4;
const WORD_BITS: u32 = 18;
/// The least score of a piece that is put into the dictionary. A piece's score counts how often its
/// words occur in other samples.
const MIN_SCORE: u32 = 32;

/// What a dictionary is trained on.
#[derive(Default)]
pub struct Samples {
    bytes: Vec<u8>,
    sizes: Vec<usize>,
}

impl Samples {
    pub fn add(&mut self, data: &[u8]) {
        let sample = &data[..data.len().min(MAX_SAMPLE_SIZE) / WORD_STEP * WORD_STEP];
        self.bytes.extend_from_slice(sample);
        self.sizes.push(sample.len());
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() >= MAX_TOTAL_SAMPLE_BYTES
    }

    /// The dictionary, unless the samples have nothing in common.
    pub fn train(&self) -> Option<Vec<u8>> {
        Some(self.content()).filter(|it| !it.is_empty()).and_then(|it| self.with_tables(&it))
    }

    /// The dictionary's content, chosen greedily: the piece with the best score is taken, and its
    /// words then count for nothing in the other pieces.
    fn content(&self) -> Vec<u8> {
        let mut words = Words::count(self);
        let pieces = self.bytes.as_chunks::<PIECE_SIZE>().0;
        let mut queue: BinaryHeap<_> = pieces.iter().map(|it| words.score(it)).zip(0..).collect();
        let mut taken: Vec<usize> = Vec::new();
        while taken.len() < CONTENT_SIZE / PIECE_SIZE
            && let Some((earlier @ MIN_SCORE.., at)) = queue.pop()
        {
            match words.score(&pieces[at]) {
                score if score < earlier => queue.push((score, at)),
                _ => {
                    words.forget(&pieces[at]);
                    taken.push(at);
                }
            }
        }
        // Pieces that are neighbours in a sample stay together, so that one match can span them.
        taken.sort_unstable();
        taken.into_iter().flat_map(|at| pieces[at]).collect()
    }

    fn with_tables(&self, content: &[u8]) -> Option<Vec<u8>> {
        let mut total = 0;
        let fits = |size: &&usize| {
            total += **size;
            total <= TABLE_SAMPLE_BYTES
        };
        let count = self.sizes.iter().take_while(fits).count();
        // Every frame repeats zstd's dictionary id. Our own id is stored beside the frame, so
        // zstd's is set to a value that takes one byte.
        let parameters =
            zstd_sys::ZDICT_params_t { compressionLevel: 3, notificationLevel: 0, dictID: 1 };
        let mut dictionary = vec![0_u8; content.len() + TABLES_SIZE];
        // SAFETY: each buffer comes with its own length, and `bytes` has as many bytes as all of
        // `sizes` add up to.
        let size = unsafe {
            zstd_sys::ZDICT_finalizeDictionary(
                dictionary.as_mut_ptr().cast(),
                dictionary.len(),
                content.as_ptr().cast(),
                content.len(),
                self.bytes.as_ptr().cast(),
                self.sizes.as_ptr(),
                count as u32,
                parameters,
            )
        };
        // zstd reports an error as a size near `usize::MAX`, for which this gives `None`.
        dictionary.get(..size).map(<[u8]>::to_vec)
    }
}

/// For each hash of a word, how many samples have it.
struct Words {
    slots: Vec<Slot>,
    /// The number of the sample or piece that is being visited, by which a word counts only once in
    /// it.
    visit: u16,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    samples: u16,
    last_visit: u16,
}

impl Words {
    fn count(samples: &Samples) -> Self {
        let mut words = Self { slots: vec![Slot::default(); 1 << WORD_BITS], visit: 0 };
        let mut start = 0;
        for size in &samples.sizes {
            words.visit(&samples.bytes[start..][..*size], |it| *it = it.saturating_add(1));
            start += size;
        }
        words
    }

    fn score(&mut self, piece: &[u8]) -> u32 {
        let mut score = 0;
        self.visit(piece, |samples| score += u32::from(samples.saturating_sub(1)));
        score
    }

    fn forget(&mut self, piece: &[u8]) {
        self.visit(piece, |samples| *samples = 0);
    }

    fn visit(&mut self, bytes: &[u8], mut each: impl FnMut(&mut u16)) {
        self.visit = self.visit.wrapping_add(1);
        for word in bytes.array_windows::<WORD_SIZE>().step_by(WORD_STEP) {
            let hash = u64::from_le_bytes(*word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let slot = &mut self.slots[(hash >> (64 - WORD_BITS)) as usize];
            if std::mem::replace(&mut slot.last_visit, self.visit) != self.visit {
                each(&mut slot.samples);
            }
        }
    }
}

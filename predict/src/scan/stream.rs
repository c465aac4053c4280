//! Searches a stream of bytes through a sliding window.

use std::io::{self, Read};

use memchr::memmem::Finder;
use vkwarm_recipe::spirv::{self, MAGIC};

use super::{Event, Problem, search::Search};

/// The longest module that is looked for.
pub const MAX_MODULE_BYTES: usize = 32 << 20;

/// How much is read at once: small enough to be searched while it is still in the CPU's cache.
const READ_SIZE: usize = 128 << 10;

/// The size of a cache line, to which reads are aligned. Some CPUs copy three times as slowly to an
/// unaligned address.
const CACHE_LINE_SIZE: usize = 64;

/// How many times each byte may be examined. A true module can start inside one that was cut off,
/// so the search normally goes on from the byte after a false start. Past this limit, false starts
/// are skipped whole.
const MAX_EXAMINATIONS_PER_BYTE: u64 = 4;

/// The part of the window that holds unsearched bytes, and what the search has cost.
#[derive(Default)]
struct Cursor {
    start: usize,
    end: usize,
    at_end: bool,
    read: u64,
    wasted: u64,
}

impl Search<'_> {
    /// Searches all of `source`. `is_progress` says that its bytes are the file's own and not
    /// inflated ones, and so are reported as read.
    pub(super) fn stream(&mut self, source: &mut dyn Read, is_progress: bool) -> io::Result<()> {
        let finder = Finder::new(&MAGIC);
        let mut cursor = Cursor::default();
        while !cursor.at_end && !self.is_stopped() {
            let count = self.refill(source, &mut cursor)?;
            self.search_window(&finder, &mut cursor);
            self.shared.report(Event::Read(if is_progress { count as u64 } else { 0 }));
        }
        Ok(())
    }

    /// Reads more of `source` into the window, and returns how many bytes. It reads at least as
    /// much as the window keeps, so that a long module is measured only a few times.
    fn refill(&mut self, source: &mut dyn Read, cursor: &mut Cursor) -> io::Result<usize> {
        let kept = cursor.end - cursor.start;
        let step = kept.max(READ_SIZE).next_multiple_of(CACHE_LINE_SIZE);
        if self.window.len() < CACHE_LINE_SIZE + kept + step {
            self.window.resize(CACHE_LINE_SIZE + kept + step, 0);
        }
        let start = self.window[kept..].as_ptr().align_offset(CACHE_LINE_SIZE);
        self.window.copy_within(cursor.start..cursor.end, start);
        (cursor.start, cursor.end) = (start, start + kept);
        let goal = cursor.end + step;
        while cursor.end < goal && !cursor.at_end {
            match source.read(&mut self.window[cursor.end..goal]) {
                Ok(0) => cursor.at_end = true,
                Ok(count) => cursor.end += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        let count = cursor.end - start - kept;
        cursor.read += count as u64;
        Ok(count)
    }

    /// Moves the cursor to the first byte that cannot be judged without reading more.
    fn search_window(&mut self, finder: &Finder<'_>, cursor: &mut Cursor) {
        while let Some(offset) = finder.find(&self.window[cursor.start..cursor.end]) {
            cursor.start += offset;
            let bytes = &self.window[cursor.start..cursor.end];
            let extent = spirv::extent(bytes);
            let is_undecided = extent.open && !cursor.at_end;
            if is_undecided && bytes.len() <= MAX_MODULE_BYTES {
                return;
            }
            cursor.start += match extent.length {
                Some(length) if !is_undecided && length <= MAX_MODULE_BYTES => {
                    self.modules += 1;
                    self.shared.found(self.file, &bytes[..length]);
                    length
                }
                _ => {
                    if extent.examined > MAX_MODULE_BYTES / 2 {
                        self.note(Problem::Limit("SPIR-V that is over 32 MiB long"));
                    }
                    cursor.wasted += extent.examined as u64;
                    if cursor.wasted > MAX_EXAMINATIONS_PER_BYTE * cursor.read {
                        extent.examined.max(1)
                    } else {
                        1
                    }
                }
            };
        }
        cursor.start = cursor.start.max(cursor.end.saturating_sub(MAGIC.len() - 1));
    }
}

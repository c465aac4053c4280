//! Searches a stream of bytes through a sliding window.

use std::io::{self, Read};

use memchr::memmem::Finder;
use vkwarm_recipe::spirv::{self, MAGIC};

use super::{Event, Problem, Search};

/// The longest module that is looked for.
pub const MAX_MODULE_BYTES: usize = 32 << 20;

/// How much is read at once: small enough to be searched while it is still in the CPU's cache.
const STEP: usize = 128 << 10;

/// Reads go to the start of a cache line. Some CPUs copy three times as slowly to anywhere else.
const LINE: usize = 64;

/// A true module can start inside one that was cut off, so the search goes on from the byte after a
/// false start. That may examine each byte this many times; past that, false starts are skipped whole.
const RETRIES: u64 = 4;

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
    /// Searches all of `source`. Bytes count as progress if they are the file's own.
    pub(super) fn stream(&mut self, source: &mut dyn Read, is_progress: bool) -> io::Result<()> {
        let finder = Finder::new(&MAGIC);
        let mut cursor = Cursor::default();
        while !cursor.at_end && !self.is_stopped() {
            let count = self.refill(source, &mut cursor)?;
            self.search_window(&finder, &mut cursor);
            self.shared.tell(Event::Read(if is_progress { count as u64 } else { 0 }));
        }
        Ok(())
    }

    /// Reads at least as much as is kept, so that a long module is measured only a few times.
    fn refill(&mut self, source: &mut dyn Read, cursor: &mut Cursor) -> io::Result<usize> {
        let kept = cursor.end - cursor.start;
        let step = kept.max(STEP).next_multiple_of(LINE);
        if self.window.len() < LINE + kept + step {
            self.window.resize(LINE + kept + step, 0);
        }
        let start = self.window[kept..].as_ptr().align_offset(LINE);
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
                    if cursor.wasted > RETRIES * cursor.read { extent.examined.max(1) } else { 1 }
                }
            };
        }
        cursor.start = cursor.start.max(cursor.end.saturating_sub(MAGIC.len() - 1));
    }
}

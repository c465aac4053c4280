//! Searches the compressed entries of zip archives, within limits that a zip bomb meets quickly.

use std::{
    fs,
    io::{self, BufReader, Cursor, Read, Seek, SeekFrom},
};

use zip::{CompressionMethod, ZipArchive};

use super::{Problem, search::Search};

/// An archive may inflate to this many times its size, with all that is nested in it, plus
/// [`INFLATE_ALLOWANCE`].
pub const MAX_INFLATE_RATIO: u64 = 100;
/// How many bytes an archive may inflate to beyond [`MAX_INFLATE_RATIO`] times its size.
pub const INFLATE_ALLOWANCE: u64 = 64 << 20;
/// How many archives deep the search goes.
pub const MAX_NESTING: u32 = 2;
/// The largest archive that is unpacked inside another. It is held in memory.
pub const MAX_NESTED_BYTES: u64 = 64 << 20;

const FIRST_ENTRY: &[u8] = b"PK\x03\x04";
const END_RECORD: &[u8] = b"PK\x05\x06";
const END_RECORD_BYTES: usize = 22;
const DIRECTORY_ENTRY: &[u8] = b"PK\x01\x02";
/// How far from a file's end an archive may end: a comment or a signature can follow it.
const TAIL_BYTES: u64 = 16 << 10;

/// How many bytes each entry counts for against the limit on inflating, however little it holds.
const ENTRY_COST: u64 = 256;

/// Whether `tail` ends with an archive's last record, or has one right after its directory.
fn has_end_record(tail: &[u8]) -> bool {
    memchr::memmem::rfind_iter(tail, END_RECORD).any(|at| {
        let before = &tail[at.saturating_sub(1024)..at];
        at + END_RECORD_BYTES == tail.len()
            || memchr::memmem::rfind(before, DIRECTORY_ENTRY).is_some()
    })
}

impl Search<'_> {
    /// Searches `file` if it is a zip archive, or ends with one as a self-contained game does.
    pub(super) fn archive_file(&mut self, mut file: fs::File) -> io::Result<()> {
        let size = file.stream_position()?;
        let mut read_from = |offset, length| {
            let mut bytes = Vec::with_capacity(length as usize);
            file.seek(SeekFrom::Start(offset))?;
            (&file).take(length).read_to_end(&mut bytes).map(|_| bytes)
        };
        let tail = size.min(TAIL_BYTES);
        if !self.is_stopped()
            && (read_from(0, 4)? == FIRST_ENTRY || has_end_record(&read_from(size - tail, tail)?))
        {
            let mut budget =
                size.saturating_mul(MAX_INFLATE_RATIO).saturating_add(INFLATE_ALLOWANCE);
            self.archive(BufReader::new(file), 1, &mut budget);
        }
        Ok(())
    }

    fn archive(&mut self, source: impl Read + Seek, depth: u32, budget: &mut u64) {
        let mut archive = match ZipArchive::new(source) {
            Ok(archive) => archive,
            Err(error) => return self.note(Problem::Archive(error.to_string())),
        };
        for index in 0..archive.len() {
            let outcome = archive.by_index(index).map_err(io::Error::from).and_then(|mut entry| {
                let is_searched = entry.compression() == CompressionMethod::Stored;
                self.entry(&mut entry, is_searched, depth, budget)
            });
            *budget = budget.saturating_sub(ENTRY_COST);
            if *budget == 0 {
                return self.note(Problem::Limit("an archive that inflates over 100 times"));
            }
            if let Err(error) = outcome {
                self.note(Problem::Archive(error.to_string()));
            }
            if self.is_stopped() {
                return;
            }
        }
    }

    /// Searches one entry, and then the archive in it if it is one. `is_searched` says that the
    /// entry is stored uncompressed, so that its bytes were searched along with those around it.
    fn entry(
        &mut self,
        entry: &mut dyn Read,
        is_searched: bool,
        depth: u32,
        budget: &mut u64,
    ) -> io::Result<()> {
        let mut limited = entry.take(*budget);
        let mut head = Vec::new();
        let outcome = read_head(&mut limited, depth, &mut head).and_then(|()| match is_searched {
            true => Ok(()),
            false => self.stream(&mut head.as_slice().chain(&mut limited), false),
        });
        *budget = limited.limit();
        outcome?;
        if head.starts_with(FIRST_ENTRY) {
            if depth >= MAX_NESTING || head.len() as u64 > MAX_NESTED_BYTES {
                self.note(Problem::Limit("an archive that is nested too deeply or over 64 MiB"));
            } else {
                self.archive(Cursor::new(head), depth + 1, budget);
            }
        }
        Ok(())
    }
}

/// Reads an entry's first bytes, and goes on if they start an archive that may be unpacked.
fn read_head(entry: &mut impl Read, depth: u32, head: &mut Vec<u8>) -> io::Result<()> {
    entry.take(FIRST_ENTRY.len() as u64).read_to_end(head)?;
    if head == FIRST_ENTRY && depth < MAX_NESTING {
        entry.take(MAX_NESTED_BYTES).read_to_end(head)?;
    }
    Ok(())
}

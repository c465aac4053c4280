//! A seed's container: a magic, a version, zstd blocks that state their sizes, and a checksum.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use tempfile::NamedTempFile;
use vkwarm_platform::{file as platform_file, temporary};
use xxhash_rust::xxh3::Xxh3;

use super::{
    Result, SeedError,
    error::within,
    limits::{MAX_BLOCK, MAX_TOTAL},
};
use crate::{
    file::{Log, frame::field, header},
    folder::parent_folder,
};

const MAGIC: [u8; 8] = *b"vkwarm\0S";
/// The version of a seed with no shader objects, which every release reads.
const FIRST_VERSION: u32 = 1;
/// The version of a seed with shader objects. A release that does not know them then asks for an
/// update, and does not call the seed damaged.
const VERSION: u32 = 2;
/// Where the first block is.
pub const START: u64 = 12;
const BLOCK_HEAD_SIZE: usize = 8;
const CHECKSUM_SIZE: usize = 8;
/// How much of a file is read at a time for its checksum.
const CHUNK_SIZE: usize = 256 << 10;
/// The zstd level of the blocks. A seed's bytes must be repeatable, and changing this changes them.
const ZSTD_LEVEL: i32 = 9;

/// Whether the file starts as a seed does, whatever its name, version and state.
pub fn is_seed(path: impl AsRef<Path>) -> bool {
    let mut magic = [0; 8];
    let file = platform_file::open_regular(path.as_ref(), false).ok().flatten();
    file.is_some_and(|file| platform_file::read_at(&file, &mut magic, 0).is_ok()) && magic == MAGIC
}

/// A file of blocks whose checksum and total size have been checked.
pub struct Blocks {
    file: File,
    pub path: PathBuf,
    /// Where the blocks end.
    end: u64,
}

impl Blocks {
    pub fn open(path: &Path) -> Result<Self> {
        let foreign = || SeedError::Foreign { path: path.to_owned() };
        let file = platform_file::open_regular(path, false).map_err(SeedError::io("open", path))?;
        let file = file.ok_or_else(foreign)?;
        let mut start = [0; START as usize];
        platform_file::read_at(&file, &mut start, 0).map_err(SeedError::io("read", path))?;
        match u32::from_le_bytes(field(&start, 8)) {
            _ if !start.starts_with(&MAGIC) => return Err(foreign()),
            version if version > VERSION => {
                return Err(SeedError::Newer { path: path.to_owned(), version });
            }
            _ => {}
        }
        let size = file.metadata().map_err(SeedError::io("read", path))?.len();
        let blocks =
            Self { file, path: path.to_owned(), end: size.saturating_sub(CHECKSUM_SIZE as u64) };
        blocks.check_sum()?;
        blocks.check_total()?;
        Ok(blocks)
    }

    pub fn size(&self) -> u64 {
        self.end + CHECKSUM_SIZE as u64
    }

    fn read_exact(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        let count = platform_file::read_at(&self.file, buffer, offset)
            .map_err(SeedError::io("read", &self.path))?;
        if count == buffer.len() {
            Ok(())
        } else {
            Err(SeedError::damaged(&self.path, "it is cut short"))
        }
    }

    fn check_sum(&self) -> Result<()> {
        within(&self.path, "its size", self.end, MAX_TOTAL)?;
        let (mut hasher, mut chunk) = (Xxh3::new(), vec![0; CHUNK_SIZE]);
        for offset in (0..self.end).step_by(chunk.len()) {
            chunk.truncate((self.end - offset).min(chunk.len() as u64) as usize);
            self.read_exact(&mut chunk, offset)?;
            hasher.update(&chunk);
        }
        let mut stated = [0; CHECKSUM_SIZE];
        self.read_exact(&mut stated, self.end)?;
        if stated != hasher.digest().to_le_bytes() {
            return Err(SeedError::damaged(
                &self.path,
                "its checksum does not match, or it is cut short",
            ));
        }
        Ok(())
    }

    fn check_total(&self) -> Result<()> {
        let (mut offset, mut total) = (START, 0);
        while offset < self.end {
            let (stored, inflated) = self.sizes(offset, MAX_BLOCK)?;
            offset += (BLOCK_HEAD_SIZE + stored) as u64;
            total += inflated as u64;
            within(&self.path, "its uncompressed size", total, MAX_TOTAL)?;
        }
        Ok(())
    }

    /// The stored and the inflated size of the block at `offset`.
    fn sizes(&self, offset: u64, limit: u64) -> Result<(usize, usize)> {
        let mut head = [0; BLOCK_HEAD_SIZE];
        self.read_exact(&mut head, offset)?;
        let [stored, inflated] = [0, 4].map(|at| u32::from_le_bytes(field(&head, at)) as usize);
        within(&self.path, "a block's size", inflated as u64, limit)?;
        let fits = offset + BLOCK_HEAD_SIZE as u64 + stored as u64 <= self.end;
        if !fits || inflated == 0 || stored > zstd::zstd_safe::compress_bound(inflated) {
            return Err(SeedError::damaged(&self.path, "a block's size is wrong"));
        }
        Ok((stored, inflated))
    }

    /// Inflates the block at `offset`, if there is one, and moves `offset` past it.
    pub fn read(&self, offset: &mut u64, limit: u64) -> Result<Option<Vec<u8>>> {
        if *offset >= self.end {
            return Ok(None);
        }
        let (stored, inflated) = self.sizes(*offset, limit)?;
        let mut bytes = vec![0; stored];
        self.read_exact(&mut bytes, *offset + BLOCK_HEAD_SIZE as u64)?;
        *offset += (BLOCK_HEAD_SIZE + stored) as u64;
        let block = zstd::bulk::decompress(&bytes, inflated).ok().filter(|it| it.len() == inflated);
        block.map(Some).ok_or_else(|| SeedError::damaged(&self.path, "a block does not inflate"))
    }
}

/// Writes blocks to a temporary file, which takes the output's name only when it is complete.
pub struct BlockWriter {
    file: NamedTempFile,
    pub path: PathBuf,
    hasher: Xxh3,
    size: u64,
    inflated: u64,
}

impl BlockWriter {
    pub fn create(output: &Path) -> Result<Self> {
        check_replaceable(output)?;
        let path = fs::canonicalize(output).unwrap_or_else(|_| output.to_owned());
        let file = temporary::file_in(parent_folder(&path));
        let file = file.map_err(SeedError::io("create", output))?;
        let mut writer = Self { file, path, hasher: Xxh3::new(), size: 0, inflated: 0 };
        writer.write(&[&MAGIC[..], &FIRST_VERSION.to_le_bytes()].concat())?;
        Ok(writer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.hasher.update(bytes);
        self.size += bytes.len() as u64;
        self.file.write_all(bytes).map_err(SeedError::io("write", &self.path))
    }

    pub fn add(&mut self, block: &[u8], limit: u64) -> Result<()> {
        self.inflated += block.len() as u64;
        within(&self.path, "a block's size", block.len() as u64, limit)?;
        within(&self.path, "its uncompressed size", self.inflated, MAX_TOTAL)?;
        let stored =
            zstd::bulk::compress(block, ZSTD_LEVEL).map_err(SeedError::io("write", &self.path))?;
        self.write([stored.len(), block.len()].map(|it| (it as u32).to_le_bytes()).as_flattened())?;
        self.write(&stored)
    }

    /// Gives the file the version that has shader objects. Those come last, so this is known only
    /// once the rest is written, and the checksum must be worked out again.
    pub fn raise_version(&mut self) -> Result<()> {
        let Self { file, hasher, path, .. } = self;
        let mut rewrite = || -> io::Result<()> {
            file.seek(SeekFrom::Start(MAGIC.len() as u64))?;
            file.write_all(&VERSION.to_le_bytes())?;
            file.rewind()?;
            hasher.reset();
            let mut chunk = vec![0; CHUNK_SIZE];
            while let count @ 1.. = file.read(&mut chunk)? {
                hasher.update(&chunk[..count]);
            }
            Ok(())
        };
        rewrite().map_err(SeedError::io("write", path))
    }

    /// Puts the file in the output's place, and gives its size.
    pub fn finish(mut self) -> Result<u64> {
        self.write(&self.hasher.digest().to_le_bytes())?;
        let Self { file, path, size, .. } = self;
        file.as_file().sync_all().map_err(SeedError::io("sync", &path))?;
        temporary::persist(file, &path).map_err(SeedError::io("replace", &path))?;
        platform_file::sync_folder(parent_folder(&path)).map_err(SeedError::io("sync", &path))?;
        Ok(size)
    }
}

/// Fails if `path` is a cache, a folder or a device, which a mistyped output name must not replace.
fn check_replaceable(path: &Path) -> Result<()> {
    let is_protected = match platform_file::open_regular(path, false) {
        Ok(Some(file)) => {
            let header = header::read(&Log::new(Arc::new(file), path));
            !matches!(header, Ok(header::Header::Empty) | Err(crate::Error::Foreign { .. }))
        }
        Ok(None) => true,
        Err(_) => path.exists(),
    };
    if is_protected { Err(SeedError::Occupied { path: path.to_owned() }) } else { Ok(()) }
}

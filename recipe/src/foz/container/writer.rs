//! Writes an archive, one entry at a time.

use std::io::{self, Write};

use flate2::{Compression, write::ZlibEncoder};

use super::{EntryHeader, FileHeader, Tag, varint};

/// Writes the entries that it is given into a version 6 archive, each with a checksum.
pub struct Writer<W> {
    output: W,
    encoder: Option<ZlibEncoder<Vec<u8>>>,
}

impl<W: Write> Writer<W> {
    /// Starts an archive whose entries are compressed, as a recorder's are.
    pub fn new(output: W) -> io::Result<Self> {
        let encoder = Some(ZlibEncoder::new(Vec::new(), Compression::default()));
        Ok(Self { encoder, ..Self::uncompressed(output)? })
    }

    /// Starts an archive whose bytes do not depend on a compressor's version.
    pub fn uncompressed(mut output: W) -> io::Result<Self> {
        output.write_all(&FileHeader::newest())?;
        Ok(Self { output, encoder: None })
    }

    /// Adds an entry with any payload.
    pub fn entry(&mut self, tag: Tag, hash: u64, payload: &[u8]) -> io::Result<()> {
        let packed;
        let (compression, stored) = match &mut self.encoder {
            // A link's payload is too short to gain from compression.
            Some(encoder) if tag != Tag::Link => {
                encoder.write_all(payload)?;
                packed = encoder.reset(Vec::new())?;
                (EntryHeader::ZLIB, &packed[..])
            }
            _ => (EntryHeader::PLAIN, payload),
        };
        let header = EntryHeader {
            tag: tag as u64,
            hash,
            stored: stored.len().try_into().map_err(io::Error::other)?,
            compression,
            crc: crc32fast::hash(stored),
            size: payload.len().try_into().map_err(io::Error::other)?,
        };
        self.output.write_all(&header.to_bytes())?;
        self.output.write_all(stored)
    }

    /// Adds a shader module. `code` is SPIR-V, so a whole number of words.
    pub fn shader(&mut self, hash: u64, code: &[u8]) -> io::Result<()> {
        let packed = varint::encode(code);
        let (packed_size, size) = (packed.len(), code.len());
        let module =
            format!(r#""varintOffset":0,"varintSize":{packed_size},"codeSize":{size},"flags":0"#);
        let json = format!(r#"{{"version":6,"shaderModules":{{"{hash:016x}":{{{module}}}}}}}"#);
        self.entry(Tag::Shader, hash, &[json.as_bytes(), &[0], &packed].concat())
    }

    /// Flushes the output, and gives it back.
    pub fn finish(mut self) -> io::Result<W> {
        self.output.flush()?;
        Ok(self.output)
    }
}

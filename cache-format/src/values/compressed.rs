//! Compressed bytes that name their codec, their size and their dictionary.

use vkwarm_recipe::Hash;
use zstd::zstd_safe::{CCtx, DCtx, DDict};

use super::{dictionary::Encoder, split_hash};
use crate::limits::MAX_INFLATED;

pub const PLAIN: u8 = 0;
pub const LZ4: u8 = 1;
pub const ZSTD: u8 = 2;

/// The size below which LZ4 is not tried. In less data, as in most recipes, it saves too little.
const MIN_LZ4_SIZE: usize = 256;

/// Compresses, keeping its buffer and context from one call to the next.
#[derive(Default)]
pub struct Compressor {
    context: Option<CCtx<'static>>,
    buffer: Vec<u8>,
}

impl Compressor {
    /// Compresses `data` with the dictionary, or else with LZ4. Data that shrinks by less than an
    /// eighth is not worth the time to inflate, and is stored as it is. The first byte returned is
    /// the codec.
    pub fn compress(&mut self, data: &[u8], dictionary: Option<&Encoder>) -> &[u8] {
        let start = if dictionary.is_some() { 21 } else { 5 };
        let room = start + lz4_flex::block::get_maximum_output_size(data.len());
        if self.buffer.len() < room {
            self.buffer.resize(room, 0);
        }
        let (head, body) = self.buffer.split_at_mut(start);
        head[1..5].copy_from_slice(&(data.len() as u32).to_le_bytes());
        let size = if let Some(dictionary) = dictionary {
            head[0] = ZSTD;
            head[5..].copy_from_slice(&dictionary.id.0);
            let context = self.context.get_or_insert_with(CCtx::create);
            context.compress_using_cdict(body, data, &dictionary.tables).ok()
        } else {
            head[0] = LZ4;
            let is_worth_trying = data.len() >= MIN_LZ4_SIZE;
            is_worth_trying.then(|| lz4_flex::block::compress_into(data, body).ok()).flatten()
        };
        match size.map(|size| start + size) {
            Some(end) if end < data.len() - data.len() / 8 => &self.buffer[..end],
            _ => {
                self.buffer[0] = PLAIN;
                self.buffer[5..][..data.len()].copy_from_slice(data);
                &self.buffer[..5 + data.len()]
            }
        }
    }
}

/// Compressed data, with its header parsed.
pub struct Compressed<'a> {
    codec: u8,
    pub size: usize,
    pub dictionary: Option<Hash>,
    body: &'a [u8],
}

impl<'a> Compressed<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (&codec, rest) = bytes.split_first()?;
        let (size, rest) = rest.split_first_chunk()?;
        let size = u32::from_le_bytes(*size) as usize;
        let (dictionary, body) = match codec {
            PLAIN | LZ4 => (None, rest),
            ZSTD => split_hash(rest).map(|(id, body)| (Some(id), body))?,
            _ => return None,
        };
        (size <= MAX_INFLATED).then_some(Self { codec, size, dictionary, body })
    }

    /// Replaces `out` with the data, when that needs no dictionary.
    pub fn decompress(&self, out: &mut Vec<u8>) -> Option<()> {
        match self.codec {
            PLAIN => self.body.clone_into(out),
            LZ4 => {
                out.resize(self.size, 0);
                let size = lz4_flex::block::decompress_into(self.body, out).ok()?;
                out.truncate(size);
            }
            _ => return None,
        }
        (out.len() == self.size).then_some(())
    }

    /// Replaces `out` with the data, given the dictionary that it names.
    pub fn decompress_with(
        &self,
        context: &mut DCtx,
        tables: &DDict,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        out.clear();
        out.reserve_exact(self.size);
        (context.decompress_using_ddict(out, self.body, tables).ok()? == self.size).then_some(())
    }
}

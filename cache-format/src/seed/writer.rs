//! Writing a seed from items in order. The bytes depend on nothing but the head and the items.

use std::path::Path;

use vkwarm_recipe::Kind;

use super::{
    Result, Summary,
    blocks::BlockWriter,
    error::within,
    head::{Head, Ids},
    item::Item,
    limits::{MAX_BLOCK, MAX_HEAD},
    summary::Counter,
};
use crate::limits::MAX_ENTRY;

/// The size that a block is filled to: it ends before the item that would take it past this.
const BLOCK_SIZE: usize = 2 << 20;

pub struct SeedWriter {
    blocks: BlockWriter,
    ids: Ids,
    block: Vec<u8>,
    counter: Counter,
}

impl SeedWriter {
    pub fn create(output: &Path, head: &Head) -> Result<Self> {
        let (bytes, ids) = head.encode(output)?;
        let mut blocks = BlockWriter::create(output)?;
        blocks.add(&bytes, MAX_HEAD)?;
        Ok(Self { blocks, ids, block: Vec::new(), counter: Counter::new(head) })
    }

    pub fn add(&mut self, item: &Item) -> Result<()> {
        let start = item.encode_start(&self.ids);
        within(&self.blocks.path, "a usage's size", start.len() as u64, MAX_ENTRY as u64)?;
        if self.block.len() + start.len() + item.object.bytes.len() > BLOCK_SIZE {
            self.end_block()?;
        }
        self.block.extend_from_slice(&start);
        self.block.extend_from_slice(&item.object.bytes);
        self.counter.add(item, &self.blocks.path)
    }

    fn end_block(&mut self) -> Result<()> {
        if !self.block.is_empty() {
            self.blocks.add(&self.block, MAX_BLOCK)?;
            self.block.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Summary> {
        self.end_block()?;
        if self.counter.summary.kinds.contains_key(&Kind::ShaderObjects) {
            self.blocks.raise_version()?;
        }
        Ok(Summary { size: self.blocks.finish()?, ..self.counter.summary })
    }
}

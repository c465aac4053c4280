//! Gathering entries into packs, and uploading those a few at a time.

use std::mem;

use crate::{
    Error, Remote, Result,
    format::{
        Content, compress, encode,
        manifest::Pack,
        marks::{self, Mark},
        names,
        pack::Head,
    },
    limits::{MAX_ENTRIES, MAX_HEAD},
    remote::MAX_PARALLEL_REQUESTS,
};

/// The size that a pack is filled to, uncompressed: it ends before the entry that would take it
/// past this.
const PACK_SIZE: usize = 4 << 20;

pub struct Packer<'a> {
    pub remote: &'a Remote<'a>,
    /// Whether to upload an object even if the remote has it.
    overwrite: bool,
    width: u8,
    packs: Vec<Pack>,
    entries: Vec<u8>,
    marks: Vec<Mark>,
    unsent: Vec<(Content, Vec<u8>)>,
}

impl<'a> Packer<'a> {
    /// A packer whose packs follow `packs`, whose marks have this `width`.
    pub fn new(remote: &'a Remote<'a>, packs: Vec<Pack>, width: u8, overwrite: bool) -> Self {
        let (entries, marks, unsent) = Default::default();
        Self { remote, overwrite, width, packs, entries, marks, unsent }
    }

    pub fn add(&mut self, mark: Mark, head: &Head, bytes: &[u8]) -> Result<()> {
        let head = encode(head);
        if head.len() > MAX_HEAD {
            return Err(Error::TooLarge("large an entry"));
        }
        if self.entries.len() + head.len() + bytes.len() > PACK_SIZE
            || self.marks.len() == MAX_ENTRIES
        {
            self.end_pack()?;
        }
        self.entries.extend_from_slice(&head);
        self.entries.extend_from_slice(bytes);
        self.marks.push(mark);
        Ok(())
    }

    fn end_pack(&mut self) -> Result<()> {
        if self.marks.is_empty() {
            return Ok(());
        }
        let (bytes, marks) = (mem::take(&mut self.entries), mem::take(&mut self.marks));
        let (files, entries) =
            ([compress(&bytes), marks::write(&marks, self.width)], marks.len() as u32);
        let [content, marks] = files.each_ref().map(|bytes| Content::of(bytes));
        self.packs.push(Pack { content, entries, marks, dropped: Vec::new() });
        self.unsent.extend([content, marks].into_iter().zip(files));
        if self.unsent.len() < 2 * MAX_PARALLEL_REQUESTS {
            self.remote.poll_watcher()
        } else {
            self.send()
        }
    }

    fn send(&mut self) -> Result<()> {
        let (remote, overwrite) = (self.remote, self.overwrite);
        let uploads = self.unsent.drain(..).map(|(content, bytes)| async move {
            if !overwrite && remote.has(content).await? {
                return Ok(());
            }
            remote.write(&names::object(&content.digest), bytes).await
        });
        remote.wait_for_all(uploads).map(drop)
    }

    /// All the packs, once each is uploaded.
    pub fn finish(mut self) -> Result<Vec<Pack>> {
        self.end_pack()?;
        self.send()?;
        Ok(self.packs)
    }
}

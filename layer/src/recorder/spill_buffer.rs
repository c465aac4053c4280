//! The bytes of objects that a later recording may need: in memory up to a limit, and beyond that
//! in a temporary file.
//!
//! Vulkan lets a program free a create-info at once and use the object hours later, when the device
//! may have switched to another cache.

use std::{collections::HashMap, fs::File, io, path::Path};

use vkwarm_platform::file::{read_exact_at, write_all_at};
use vkwarm_recipe::{Hash, Object, Reference};

/// The most that is kept in memory. A small program never needs the file.
const MAX_MEMORY_BYTES: usize = 1 << 20;
/// The most objects that fit a hash table of 65,536 slots, which takes 1.6 MiB.
const MAX_OBJECTS: usize = 57_344;
const MAX_BYTES: usize = 1 << 30;

#[derive(Default)]
pub struct SpillBuffer {
    /// Each object's offset and size.
    locations: HashMap<Hash, (u32, u32)>,
    /// A file with no name, which holds the first `spilled` bytes. `tail` holds the rest.
    file: Option<File>,
    spilled: usize,
    tail: Vec<u8>,
}

impl SpillBuffer {
    /// Stores an object, and returns whether it could. The file, if one is needed, is created in
    /// `folder`, or else in the system's temporary folder.
    pub fn put(&mut self, hash: Hash, bytes: &[u8], folder: Option<&Path>) -> bool {
        if self.locations.contains_key(&hash) {
            return true;
        }
        let offset = self.spilled + self.tail.len();
        if self.locations.len() == MAX_OBJECTS || bytes.len() > MAX_BYTES - offset {
            return false;
        }
        if self.tail.len() + bytes.len() <= MAX_MEMORY_BYTES {
            self.tail.extend_from_slice(bytes);
        } else if self.spill(bytes, folder).is_err() {
            return false;
        }
        self.locations.insert(hash, (offset as u32, bytes.len() as u32));
        true
    }

    fn spill(&mut self, more: &[u8], folder: Option<&Path>) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(folder.map_or_else(tempfile::tempfile, tempfile::tempfile_in)?),
        };
        write_all_at(file, &self.tail, self.spilled as u64)?;
        write_all_at(file, more, (self.spilled + self.tail.len()) as u64)?;
        self.spilled += self.tail.len() + more.len();
        self.tail.clear();
        Ok(())
    }

    pub fn get(&self, Reference { kind, hash }: Reference) -> Option<Object> {
        let &(offset, size) = self.locations.get(&hash)?;
        let mut bytes = vec![0; size as usize];
        match (offset as usize).checked_sub(self.spilled) {
            Some(start) => bytes.copy_from_slice(&self.tail[start..start + size as usize]),
            None => read_exact_at(self.file.as_ref()?, &mut bytes, offset.into()).ok()?,
        }
        Some(Object { kind, bytes })
    }
}

#[cfg(test)]
mod tests {
    use vkwarm_recipe::Kind;

    use super::*;

    #[test]
    fn objects_come_back_from_memory_and_from_the_file() {
        let (mut buffer, mut random) = (SpillBuffer::default(), fastrand::Rng::with_seed(1));
        let sizes = (0..40).map(|_| random.usize(..200_000)).chain([3 * MAX_MEMORY_BYTES, 5]);
        let objects: Vec<_> = sizes.zip(0..).map(|(size, byte)| vec![byte; size]).collect();
        for bytes in &objects {
            assert!(buffer.put(Hash::of(bytes), bytes, None));
            assert!(buffer.tail.len() <= MAX_MEMORY_BYTES);
        }
        let get = |hash| buffer.get(Reference { kind: Kind::Shader, hash }).map(|it| it.bytes);
        assert!(objects.iter().all(|bytes| get(Hash::of(bytes)).as_ref() == Some(bytes)));
        assert_eq!(get(Hash::of(b"absent")), None);
    }

    #[test]
    fn with_nowhere_to_spill_it_refuses_and_keeps_what_it_has() {
        let (mut buffer, nowhere) = (SpillBuffer::default(), Some(Path::new("/dev/null/folder")));
        assert!(buffer.put(Hash::of(b"small"), b"small", nowhere));
        assert!(!buffer.put(Hash::of(b"large"), &vec![0; MAX_MEMORY_BYTES], nowhere));
        assert!(buffer.get(Reference { kind: Kind::Sampler, hash: Hash::of(b"small") }).is_some());
    }
}

//! A private store for objects that a later recording may need, in bounded memory.
//!
//! Vulkan lets a program free a create-info at once and use the object hours later, by when the
//! cache may be another one.

use std::{collections::HashMap, fs::File, io, path::Path};

use vkwarm_recipe::{Hash, Object, Reference};

use crate::os;

/// What stays in memory. A small program never needs the file.
const TAIL: usize = 1 << 20;
/// The most that fits a table of 65,536 slots, which takes 1.6 MiB.
const MAX_OBJECTS: usize = 57_344;
const MAX_BYTES: usize = 1 << 30;

#[derive(Default)]
pub struct Shelf {
    /// Each object's offset and size.
    places: HashMap<Hash, (u32, u32)>,
    /// A file with no name, which has all that comes before `tail`.
    file: Option<File>,
    spilled: usize,
    tail: Vec<u8>,
}

impl Shelf {
    /// Says whether the object is now kept. A file, if one is needed, is made in `folder`.
    pub fn put(&mut self, hash: Hash, bytes: &[u8], folder: Option<&Path>) -> bool {
        if self.places.contains_key(&hash) {
            return true;
        }
        let offset = self.spilled + self.tail.len();
        if self.places.len() == MAX_OBJECTS || bytes.len() > MAX_BYTES - offset {
            return false;
        }
        if self.tail.len() + bytes.len() <= TAIL {
            self.tail.extend_from_slice(bytes);
        } else if self.spill(bytes, folder).is_err() {
            return false;
        }
        self.places.insert(hash, (offset as u32, bytes.len() as u32));
        true
    }

    fn spill(&mut self, more: &[u8], folder: Option<&Path>) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(folder.map_or_else(tempfile::tempfile, tempfile::tempfile_in)?),
        };
        os::write_at(file, &self.tail, self.spilled as u64)?;
        os::write_at(file, more, (self.spilled + self.tail.len()) as u64)?;
        self.spilled += self.tail.len() + more.len();
        self.tail.clear();
        Ok(())
    }

    pub fn get(&self, Reference { kind, hash }: Reference) -> Option<Object> {
        let &(offset, size) = self.places.get(&hash)?;
        let mut bytes = vec![0; size as usize];
        match (offset as usize).checked_sub(self.spilled) {
            Some(start) => bytes.copy_from_slice(&self.tail[start..start + size as usize]),
            None => os::read_at(self.file.as_ref()?, &mut bytes, offset.into()).ok()?,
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
        let (mut shelf, mut random) = (Shelf::default(), fastrand::Rng::with_seed(1));
        let sizes = (0..40).map(|_| random.usize(..200_000)).chain([3 * TAIL, 5]);
        let objects: Vec<_> = sizes.zip(0..).map(|(size, byte)| vec![byte; size]).collect();
        for bytes in &objects {
            assert!(shelf.put(Hash::of(bytes), bytes, None));
            assert!(shelf.tail.len() <= TAIL);
        }
        let get = |hash| shelf.get(Reference { kind: Kind::Shader, hash }).map(|it| it.bytes);
        assert!(objects.iter().all(|bytes| get(Hash::of(bytes)).as_ref() == Some(bytes)));
        assert_eq!(get(Hash::of(b"absent")), None);
    }

    #[test]
    fn with_nowhere_to_spill_it_refuses_and_keeps_what_it_has() {
        let (mut shelf, nowhere) = (Shelf::default(), Some(Path::new("/dev/null/folder")));
        assert!(shelf.put(Hash::of(b"small"), b"small", nowhere));
        assert!(!shelf.put(Hash::of(b"large"), &vec![0; TAIL], nowhere));
        assert!(shelf.get(Reference { kind: Kind::Sampler, hash: Hash::of(b"small") }).is_some());
    }
}

//! The two builds of the worker and the layer, and where each is installed.

use std::path::{Path, PathBuf};

use vkwarm_cache_format::Snapshot;

/// Which build of the worker and the layer. A driver's results suit only programs of its own width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub enum Width {
    /// The build with the same pointer width as this executable.
    Own,
    /// The optional build for 32-bit programs.
    Bits32,
}

impl Width {
    /// Every build.
    pub const ALL: [Self; 2] = [Self::Own, Self::Bits32];

    /// The build for programs whose pointers have this many bits.
    pub fn of(pointer_width: u8) -> Self {
        if pointer_width == 32 && usize::BITS != 32 { Self::Bits32 } else { Self::Own }
    }

    /// How many bits this build's pointers have.
    pub fn bits(self) -> u8 {
        if self == Self::Bits32 { 32 } else { usize::BITS as u8 }
    }

    /// Where this build's file `name` is installed: beside the `vkwarm` executable, or in `i686`
    /// there.
    pub fn file(self, name: &str, vkwarm: &Path) -> PathBuf {
        match self {
            Self::Own => vkwarm.with_file_name(name),
            Self::Bits32 => vkwarm.with_file_name("i686").join(name),
        }
    }

    /// The path of this build's worker executable.
    pub fn worker(self, vkwarm: &Path) -> PathBuf {
        self.file(vkwarm_protocol::executables::WORKER, vkwarm)
    }
}

/// Whether a 32-bit program has used the cache.
pub fn has_32_bit_profile(snapshot: &Snapshot) -> vkwarm_cache_format::Result<bool> {
    let profiles = snapshot.profiles()?;
    Ok(profiles.values().any(|known| Width::of(known.profile.pointer_width) == Width::Bits32))
}

//! What an import yields: a stream of items, then a report.

use std::{collections::BTreeSet, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::InputError;
use crate::{Hash, Kind, Object, Profile};

/// One item of an import. Whatever an item names has come before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Imported {
    /// A pipeline's recipe, a shader, a layout and so on. Each comes once.
    Object {
        /// `object.hash()`.
        hash: Hash,
        /// The object.
        object: Object,
    },
    /// A profile. It comes again, under the same id, whenever its `needs` have grown.
    Profile(Profile),
    /// One archive's mention of a pipeline. An identity comes once for each entry that has it.
    Pipeline(Pipeline),
    /// A pipeline that no input holds whole.
    Broken {
        /// The pipeline. Its identity is a [placeholder](Pipeline::stand_in) that names no object.
        pipeline: Pipeline,
        /// What is damaged or missing.
        reason: String,
    },
    /// A driver's module identifier for a shader.
    Identifier {
        /// The shader.
        shader: Hash,
        /// The driver's `shaderModuleIdentifierAlgorithmUUID`.
        algorithm: [u8; 16],
        /// At most 32 bytes.
        identifier: Vec<u8>,
    },
}

/// How far an import has come. It is valid only for the same inputs, and the same release.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// How many batches of entries have been converted.
    pub(super) batches: u64,
    /// The slots of the broken pipelines among them, in order. A resumed import reports them again.
    pub(super) broken: Vec<u32>,
}

/// One step of an import that can be resumed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(clippy::large_enum_variant, reason = "nearly every step is an item")]
pub enum Step {
    /// The next item.
    Item(Imported),
    /// An import that resumes from here yields all that has not been yielded so far.
    Reached(Checkpoint),
}

/// What the archives say about a pipeline's use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    /// The hash of its recipe.
    pub identity: Hash,
    /// Which kind of pipeline it is.
    pub kind: Kind,
    /// Its hash in the archive.
    pub foz_name: u64,
    /// Its place among the pipelines of its archive, from 0.
    pub first_use: u64,
    /// Unix seconds, from a sidecar; 0 if that is not known.
    pub last_use: u64,
    /// The ids of the profiles that made it, each of which holds its application. Never empty.
    pub profiles: BTreeSet<Hash>,
}

impl Pipeline {
    /// The identity under which a pipeline is reported while it is broken.
    pub fn stand_in(kind: Kind, foz_name: u64) -> Hash {
        Hash::of_value(&("broken .foz pipeline", kind, foz_name))
    }
}

/// What an import found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// How many distinct pipelines were imported.
    pub pipelines: u64,
    /// How many distinct pipelines are broken.
    pub broken: u64,
    /// One for each of the inputs' archives, in their order.
    pub archives: Vec<ArchiveReport>,
}

/// What an import found in one archive.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArchiveReport {
    /// Where the archive is.
    pub path: PathBuf,
    /// The end of its last whole entry: the next import's
    /// [`imported_until`](super::Archive::imported_until).
    pub reached: u64,
    /// How many bytes follow the last whole entry. A game that is killed while it writes leaves
    /// some.
    pub cut_off: u64,
    /// Entries that were read and could not be used, and stretches where none could be made out.
    pub damaged: u64,
    /// The offset of its first broken pipeline. Import from there again when other archives have
    /// changed, since they may bring what was missing.
    pub first_broken: Option<u64>,
}

/// Why an import stopped early. The items that it had yielded are sound.
#[derive(Debug, thiserror::Error)]
pub enum ImportError<E> {
    /// An archive could no longer be read.
    #[error(transparent)]
    Input(InputError),
    /// The caller's sink failed.
    #[error(transparent)]
    Sink(E),
}

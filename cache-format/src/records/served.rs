//! How a layer's part says that results were served, without recording anything.

use serde::{Deserialize, Serialize};
use vkwarm_recipe::Hash;

use super::Record;

/// Results of one variant were served. Merging it from a part moves the last use of the variant's
/// stamp and of the listed pipelines forward, where the cache has them. It is not stored itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Served {
    /// The variant's id.
    pub variant: Hash,
    /// When, in Unix seconds.
    pub time: u64,
    /// The served pipelines whose use is not recorded otherwise.
    pub pipelines: Vec<Hash>,
}

impl Served {
    /// The name of the note that carries it.
    pub(crate) const NOTE: &str = "layer/served";

    /// The record to put into a layer's part.
    pub fn record(&self) -> Record {
        Record::Note { key: Self::NOTE.into(), value: postcard::to_allocvec(self).ok() }
    }
}

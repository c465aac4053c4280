//! Which pipelines an input has.

use std::{convert::Infallible, path::PathBuf};

use vkwarm_cache_format::{Record, seed::Seed};
use vkwarm_recipe::{
    Hash,
    foz::{self, Archive, FolderDatabase, ImportError, Imported},
};

use super::archives;
use crate::error::{Error, Result};

/// The pipelines of one input.
#[derive(Default)]
pub struct Listing {
    /// The file or folder.
    pub path: PathBuf,
    /// An archive's pipelines by their Fossilize hashes, which takes no more than its headers.
    pub foz_names: Vec<u64>,
    /// Any other input's pipelines. A seed's have the identities that it was written with.
    pub identities: Vec<Hash>,
}

impl Listing {
    pub(super) fn of_archive(archive: &Archive) -> Result<Self> {
        let foz_names = foz::pipeline_names(archive).map_err(Error::file("read", &archive.path))?;
        Ok(Self { path: archive.path.clone(), foz_names, ..Self::default() })
    }

    pub(super) fn of_folder(folder: &FolderDatabase) -> Result<Self> {
        let ((inputs, _temporary), mut identities) = (archives::pack(folder)?, Vec::new());
        let imported = foz::import(&inputs, |item| {
            identities.extend(if let Imported::Pipeline(it) = item {
                Some(it.identity)
            } else {
                None
            });
            Ok::<_, Infallible>(())
        });
        imported.map_err(|ImportError::Input(error)| error)?;
        Ok(Self { path: folder.path.clone(), identities, ..Self::default() })
    }

    pub(super) fn of_seed(seed: &Seed) -> Result<Self> {
        let mut identities = Vec::new();
        for record in seed.records() {
            identities.extend(if let Record::Usage { identity, .. } = record? {
                Some(identity)
            } else {
                None
            });
        }
        Ok(Self { path: seed.path().into(), identities, ..Self::default() })
    }
}

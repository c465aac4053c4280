//! Fetching: finding the manifest, staging and checking its packs, and only then giving records.

mod mismatch;
mod receipt;
mod renames;
mod shelf;
mod staged;
mod staging;

pub use mismatch::Mismatch;
pub use staged::{Addition, Staged};
use vkwarm_cache_format::{Backend, Stamp};

use crate::{
    Error, PublicKey, Refusal, Remote, Result,
    format::{manifest::Manifest, names},
};

/// What a pull will take.
#[derive(Clone, Copy, Debug)]
pub struct Terms<'a> {
    /// This machine's stamp.
    pub stamp: &'a Stamp,
    /// The keys that may sign for the app.
    pub trusted: &'a [PublicKey],
    /// Whether a manifest may be older than one that the cache has had.
    pub allow_older: bool,
    /// Whether to fetch again what the cache has had and lost. That undoes evictions.
    pub restore: bool,
}

/// A manifest that a trusted key has signed for the app: this stamp's bundle, or else the seed.
pub struct Offer<'a> {
    terms: Terms<'a>,
    name: String,
    manifest: Manifest,
    signer: PublicKey,
}

impl<'a> Offer<'a> {
    /// The best that `remote` has on these `terms`.
    pub fn find(remote: &Remote, terms: Terms<'a>) -> Result<Self> {
        // A `driver-cache` result says only that one machine's driver is warm.
        let own = match terms.stamp.backend {
            Backend::DriverCache => Ok(None),
            _ => Self::read(remote, Some(terms.stamp), terms),
        };
        let absent = match own {
            Ok(Some(offer)) => return Ok(offer),
            Ok(None) => Error::NoBundle { place: remote.place(), app: remote.app().into() },
            // A bucket that may not be listed says this of a file that it does not have.
            Err(denied @ Error::Denied { .. }) => denied,
            Err(error) => return Err(error),
        };
        Self::read(remote, None, terms)?.ok_or(absent)
    }

    fn read(remote: &Remote, stamp: Option<&Stamp>, terms: Terms<'a>) -> Result<Option<Self>> {
        let name = names::manifest(stamp);
        let Some((manifest, signer)) = remote.manifest(&name, terms.trusted)? else {
            return Ok(None);
        };
        if manifest.stamp() != stamp {
            let how = stamp.zip(manifest.stamp()).map_or_else(
                || "a bundle and a seed have changed places".into(),
                |(ours, theirs)| mismatch::in_words(ours, theirs),
            );
            return Err(Refusal::OtherDriver(how).of(name));
        }
        Ok(Some(Self { terms, name, manifest, signer }))
    }

    /// Who signed it.
    pub fn signer(&self) -> PublicKey {
        self.signer
    }

    /// Its serial, which is about the Unix time of its push.
    pub fn serial(&self) -> u64 {
        self.manifest.serial
    }

    /// How many pipelines its recordings have.
    pub fn pipelines(&self) -> u64 {
        self.manifest.recordings.count
    }

    /// How many results it has, unless it is a seed.
    pub fn results(&self) -> Option<u64> {
        self.manifest.results.as_ref().map(|results| results.section.count)
    }

    /// The bytes of all its packs.
    pub fn size(&self) -> u64 {
        self.manifest.size()
    }
}

//! Finding the signed manifest that a pull will use.

use vkwarm_cache_format::{Backend, Stamp};

use super::{
    newer_seed::{self, NewerSeed},
    stamp_difference,
};
use crate::{
    Error, PublicKey, Refusal, Remote, Result,
    format::{
        manifest::{Manifest, Section},
        names,
    },
};

/// Which manifests a pull accepts, and what it fetches.
#[derive(Clone, Copy, Debug)]
pub struct PullOptions<'a> {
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
    pub(super) options: PullOptions<'a>,
    pub(super) name: String,
    pub(super) manifest: Manifest,
    pub(super) signer: PublicKey,
    /// The manifest's recordings, and those of a newer seed.
    pub(super) recordings: Section,
    /// The seed that is newer than this bundle, or why the seed could not be read.
    pub(super) newer_seed: Result<Option<NewerSeed>>,
}

impl<'a> Offer<'a> {
    /// The bundle on `remote` for the stamp in `options`, or else the app's seed. A bundle comes
    /// with the seed's recordings too, if those are newer.
    pub fn find(remote: &Remote, options: PullOptions<'a>) -> Result<Self> {
        // No bundle is looked for on `driver-cache`, where a result says only that one machine's
        // driver is warm.
        let own = match options.stamp.backend {
            Backend::DriverCache => Ok(None),
            _ => Self::read(remote, Some(options.stamp), options),
        };
        let absent = match own {
            Ok(Some(offer)) => return offer.with_newer_seed(remote),
            Ok(None) => Error::NoBundle { place: remote.place(), app: remote.app().into() },
            // A bucket that may not be listed denies access to a file that it does not have, so the
            // seed is still tried.
            Err(denied @ Error::Denied { .. }) => denied,
            Err(error) => return Err(error),
        };
        Self::read(remote, None, options)?.ok_or(absent)
    }

    /// Adds the recordings of a newer seed. A seed that cannot be read does not cost the bundle.
    fn with_newer_seed(mut self, remote: &Remote) -> Result<Self> {
        match Self::read(remote, None, self.options) {
            Ok(Some(seed)) => {
                if let Some(newer) = NewerSeed::of(&seed.manifest, &self.manifest) {
                    self.newer_seed = Ok(Some(newer));
                    newer_seed::add_entries(&mut self.recordings, seed.recordings);
                }
            }
            Ok(None) => {}
            Err(Error::Stopped) => return Err(Error::Stopped),
            Err(error) => self.newer_seed = Err(error),
        }
        Ok(self)
    }

    pub(super) fn read(
        remote: &Remote,
        stamp: Option<&Stamp>,
        options: PullOptions<'a>,
    ) -> Result<Option<Self>> {
        let name = names::manifest(stamp);
        let Some((manifest, signer)) = remote.manifest(&name, options.trusted)? else {
            return Ok(None);
        };
        if manifest.stamp() != stamp {
            let how = stamp.zip(manifest.stamp()).map_or_else(
                || "a bundle and a seed have changed places".into(),
                |(ours, theirs)| stamp_difference::in_words(ours, theirs),
            );
            return Err(Refusal::OtherDriver(how).of(name));
        }
        let recordings = manifest.recordings.clone();
        Ok(Some(Self { options, name, manifest, signer, recordings, newer_seed: Ok(None) }))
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

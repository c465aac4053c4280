//! From a manifest to the records that a cache lacks.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use vkwarm_cache_format::{
    self as cache, Binary, Compiled, Folder, KnownProfile, KnownVariant, Recapture, Record,
    Snapshot, Source, Usage, limits::MAX_INFLATED, seed,
};
use vkwarm_recipe::{Hash, Kind, Object, tree::Canonicaliser};

use super::{
    NewerSeed, Offer,
    receipt::{Latest, Note, Receipt},
    renames::Renames,
    shared_binaries::SharedBinaries,
    staging_folder::{StagingFolder, refuse},
};
use crate::{
    Error, Refusal, Remote, Result,
    format::{
        manifest::{Pack, Section},
        names,
        pack::{self, Found, Head, Piece},
    },
};

/// The staging folder's name in a cache's companion folder.
const STAGING: &str = "pull";

/// The packs of an offer that a cache lacks, fetched and checked.
pub struct Staged<'a> {
    offer: &'a Offer<'a>,
    /// The offer's recordings, without a newer seed's if those were refused.
    recordings: &'a Section,
    seed_refusal: Option<Error>,
    staging: StagingFolder,
    shared_binaries: SharedBinaries,
    variants: BTreeSet<Hash>,
    /// The packs to import. Results go first, as a running program can use them at once.
    packs: Vec<&'a Pack>,
    packs_with_recipes: Vec<&'a Pack>,
    /// Whether the present capture rules change any of those recipes.
    is_outdated: bool,
    is_known: bool,
    /// The cache's count of repairs when the packs were chosen, if it existed.
    repairs: Option<u64>,
    cache: PathBuf,
}

/// One thing that a pull adds to a cache.
#[derive(Debug)]
pub enum Addition {
    /// A record to [put](vkwarm_cache_format::Writer::put).
    Record(Box<Record>),
    /// The arguments of [`put_former_name`](vkwarm_cache_format::Writer::put_former_name).
    FormerName {
        /// An object's name in the bundle.
        former: Hash,
        /// Its name under the present capture rules.
        current: Hash,
    },
}

impl<'a> Offer<'a> {
    /// Fetches and checks what the cache at `path` lacks. The cache is only read, and need not
    /// exist. After an error, what was fetched is kept beside it for the next pull.
    pub fn stage(&'a self, remote: &Remote, path: &Path) -> Result<Staged<'a>> {
        match self.stage_with(&self.recordings, remote, path) {
            Err(error) if self.is_refusal_of_newer_seed(&error) => {
                let staged = self.stage_with(&self.manifest.recordings, remote, path)?;
                Ok(Staged { seed_refusal: Some(error), ..staged })
            }
            other => other,
        }
    }

    /// Whether `error` refuses a pack that only the newer seed names.
    fn is_refusal_of_newer_seed(&self, error: &Error) -> bool {
        let Error::Refused { name, .. } = error else { return false };
        let mut added = self.recordings.packs.iter().skip(self.manifest.recordings.packs.len());
        added.any(|pack| names::object(&pack.content.digest) == *name)
    }

    fn stage_with(
        &'a self,
        recordings: &'a Section,
        remote: &Remote,
        path: &Path,
    ) -> Result<Staged<'a>> {
        let staging = StagingFolder::claim(&Folder::of(path).path().join(STAGING), remote)?;
        let cache = open(path)?;
        let cache = cache.as_ref();
        let is_known = self.is_the_latest(cache)?;
        let (packs, held) = self.lacking_and_held(recordings, cache)?;
        staging.keep_only(packs.iter().chain(&held).copied());
        staging.fetch(remote, packs.iter().copied())?;

        let variants = self.manifest.results.iter().flat_map(|it| &it.variants);
        let (variants, shared_binaries) =
            (variants.map(|it| it.id()).collect(), SharedBinaries::new(&staging.folder)?);
        let mut staged = Staged {
            offer: self,
            recordings,
            seed_refusal: None,
            staging,
            shared_binaries,
            variants,
            packs,
            packs_with_recipes: Vec::new(),
            is_outdated: false,
            is_known,
            repairs: cache.map(|it| it.revision().repairs),
            cache: path.into(),
        };
        staged.check(remote)?;
        if let Some(cache) = cache {
            staged.shared_binaries.search(cache, &staged.variants, remote)?;
        }
        staged.fetch_lost_binaries(&held, remote)?;
        Ok(staged)
    }

    /// Whether the cache has pulled this very manifest. A manifest that is older than the last one
    /// pulled is refused, unless that one's key is no longer trusted.
    fn is_the_latest(&self, cache: Option<&Snapshot>) -> Result<bool> {
        let latest: Option<Latest> = Note::latest(&self.name).read(cache)?;
        let is_later =
            |it: &Latest| it.serial > self.serial() && self.options.trusted.contains(&it.signer);
        if latest.as_ref().is_some_and(is_later) && !self.options.allow_older {
            return Err(Refusal::Older.of(&self.name));
        }
        Ok(latest == Some(self.as_latest()))
    }

    fn as_latest(&self) -> Latest {
        Latest { serial: self.serial(), signer: self.signer }
    }

    /// The packs to import, and the packs of results that the cache has imported before.
    fn lacking_and_held(
        &'a self,
        recordings: &'a Section,
        cache: Option<&Snapshot>,
    ) -> Result<(Vec<&'a Pack>, Vec<&'a Pack>)> {
        let sizes = cache.map(Snapshot::sizes).transpose()?.unwrap_or_default();
        let receipt = |note: Note, present: Option<u64>| -> Result<Receipt> {
            let holds =
                |it: &Receipt| present.is_some_and(|n| n >= it.count || !self.options.restore);
            let receipt = match self.options.restore {
                true => note.read_unless_repaired(cache)?,
                false => note.read(cache)?,
            };
            Ok(receipt.filter(holds).unwrap_or_default())
        };
        let ready = sizes.stamps.get(&self.options.stamp.id());
        let ready = ready.map(|stamp| stamp.variants.values().map(|it| it.compiled).sum::<u64>());
        let results = receipt(Note::results(&self.name), ready)?;
        let packs = self.manifest.results.iter().flat_map(|it| &it.section.packs);
        let (held, mut lacking): (Vec<_>, Vec<_>) = packs.partition(|pack| results.covers(pack));
        let imported = receipt(Note::recordings(), Some(sizes.pipelines))?;
        lacking.extend(recordings.packs.iter().filter(|it| !imported.covers(it)));
        Ok((lacking, held))
    }
}

impl Staged<'_> {
    /// Parses every entry, and collects the shared binaries. It goes from the last pack to the
    /// first, so that the results which refer to a binary are seen before the binary itself.
    fn check(&mut self, remote: &Remote) -> Result<()> {
        let mut rules = Canonicaliser::default();
        for &pack in self.packs.iter().rev() {
            let (bytes, mut count, mut has_recipes) = (self.staging.open(pack)?, 0, false);
            for (place, entry) in pack::entries(&bytes).enumerate() {
                let (head, bytes) = entry.map_err(|why| refuse(pack, why))?;
                count += 1;
                if let Head::Object { kind, .. } = head
                    && kind != Kind::Shader
                {
                    let object = Object { kind, bytes: bytes.to_vec() };
                    has_recipes = true;
                    self.is_outdated =
                        self.is_outdated || rules.recapture(&object, |name| name).is_some();
                }
                let Head::Result { variant, pieces, .. } = head else { continue };
                if pack.is_dropped(place) {
                    continue;
                }
                if !self.variants.contains(&variant) {
                    return Err(refuse(pack, Refusal::Malformed));
                }
                for piece in pieces {
                    if let Piece::Earlier(id) = piece {
                        self.shared_binaries.want(id);
                    }
                }
            }
            if count != pack.entries() {
                return Err(refuse(pack, Refusal::Malformed));
            }
            self.packs_with_recipes.extend(has_recipes.then_some(pack));
            collect_shared_binaries(&bytes, &mut self.shared_binaries)?;
            remote.poll_watcher()?;
        }
        Ok(())
    }

    /// Fetches packs again for the shared binaries that the cache has lost since it had them.
    fn fetch_lost_binaries(&mut self, held: &[&Pack], remote: &Remote) -> Result<()> {
        for &pack in held {
            if self.shared_binaries.has_all_wanted() {
                break;
            }
            self.staging.fetch(remote, [pack])?;
            collect_shared_binaries(&self.staging.open(pack)?, &mut self.shared_binaries)?;
        }
        Ok(())
    }

    /// The seed whose recordings come with this bundle because it is newer, if there is one. An
    /// error says why the seed could not be taken, which leaves the bundle itself whole.
    pub fn newer_seed(&self) -> Result<Option<NewerSeed>, &Error> {
        self.seed_refusal.as_ref().map_or(self.offer.newer_seed.as_ref().copied(), Err)
    }

    /// Whether the cache has all of it already.
    pub fn is_empty(&self) -> bool {
        self.is_known && self.packs.is_empty()
    }

    /// As [`additions`](Self::additions), without the former names.
    pub fn records<E: From<Error>>(
        &self,
        mut put: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        self.additions(|addition| match addition {
            Addition::Record(record) => put(*record),
            Addition::FormerName { .. } => Ok(()),
        })
    }

    /// Passes each addition to `add`. The last ones are the notes which say that the cache has the
    /// others, so a pull that ends before them is continued by the next. Open the cache's writer
    /// first, since its migration renames what earlier pulls have brought.
    pub fn additions<E: From<Error>>(
        &self,
        mut add: impl FnMut(Addition) -> Result<(), E>,
    ) -> Result<(), E> {
        let Offer { name, manifest, options, .. } = self.offer;
        let mut renames = self.renames()?;
        for names in renames.iter().flat_map(|it| it.recipes.former_names()) {
            let (former, current) = names.map_err(Error::from)?;
            add(Addition::FormerName { former, current })?;
        }
        let mut put = |record| add(Addition::Record(Box::new(record)));
        for variant in manifest.results.iter().flat_map(|it| &it.variants).cloned() {
            put(Record::Variant(KnownVariant { variant, stamp: options.stamp.id() }))?;
        }
        for &pack in &self.packs {
            let bytes = self.staging.open(pack)?;
            for (place, entry) in pack::entries(&bytes).enumerate() {
                let (head, bytes) = entry.map_err(|why| refuse(pack, why))?;
                // Dropped profiles and generations are imported too, because a pipeline that is
                // kept still names those that it was published with.
                let is_named = matches!(head, Head::Profile(_) | Head::Generation(_));
                if is_named || !pack.is_dropped(place) {
                    self.unpack(head, bytes, renames.as_mut())?
                        .into_iter()
                        .try_for_each(&mut put)?;
                }
            }
        }
        for recipe in renames.iter().flat_map(|it| it.recipes.objects()) {
            let (object, usage) = recipe.map_err(Error::from)?;
            recording(object, usage).into_iter().try_for_each(&mut put)?;
        }
        let (duplicate_pipelines, duplicate_results) =
            renames.map_or((0, 0), |it| (it.recipes.duplicates, it.duplicate_results));
        let repairs = match self.repairs {
            Some(repairs) => repairs,
            None => open(&self.cache)?.map_or(0, |created| created.revision().repairs),
        };
        let receipt = |section, duplicates| (Receipt::of(section, duplicates), repairs);
        if let Some(results) = &manifest.results {
            put(Note::results(name).record(&receipt(&results.section, duplicate_results)))?;
        }
        put(Note::recordings().record(&receipt(self.recordings, duplicate_pipelines)))?;
        put(Note::latest(name).record(&self.offer.as_latest()))
    }

    /// The present names of the staged recipes. `None` if neither they nor those of an earlier pull
    /// have been renamed.
    fn renames(&self) -> Result<Option<Renames>> {
        let cache = open(&self.cache)?;
        if !self.is_outdated && !cache.as_ref().is_some_and(Snapshot::has_former_names) {
            return Ok(None);
        }
        let mut recapture = Recapture::new(&self.staging.folder)?;
        for &pack in &self.packs_with_recipes {
            let bytes = self.staging.open(pack)?;
            for (place, entry) in pack::entries(&bytes).enumerate() {
                let (head, bytes) = entry.map_err(|why| refuse(pack, why))?;
                if let Head::Object { kind, usage, .. } = head
                    && kind != Kind::Shader
                    && !pack.is_dropped(place)
                {
                    recapture.add(Object { kind, bytes: bytes.to_vec() }, usage)?;
                }
            }
        }
        Ok(Some(Renames::new(recapture.finish(cache.as_ref())?, cache)))
    }

    /// The records of one entry. With `renames`, a recipe's entry gives none, because the renamed
    /// recipes are added separately.
    fn unpack(
        &self,
        head: Head,
        bytes: &[u8],
        renames: Option<&mut Renames>,
    ) -> Result<Vec<Record>> {
        Ok(match head {
            Head::Profile(profile) => {
                vec![Record::Profile(KnownProfile {
                    profile: seed::scrubbed(*profile),
                    last_use: 0,
                })]
            }
            Head::Generation(generation) => vec![Record::Generation(generation)],
            Head::Object { kind, .. } if kind != Kind::Shader && renames.is_some() => Vec::new(),
            Head::Object { kind, usage, .. } => {
                recording(Object { kind, bytes: bytes.to_vec() }, usage)
            }
            Head::Result { variant, identity, pieces } => {
                let Some(compiled) = self.assemble(&pieces, bytes)? else { return Ok(Vec::new()) };
                let identity = match renames {
                    Some(renames) => renames.identity_of_result(variant, identity)?,
                    None => Some(identity),
                };
                Vec::from_iter(identity.map(|identity| Record::Result {
                    variant,
                    identity,
                    compiled,
                }))
            }
        })
    }

    /// Puts a result together from its pieces. `None` if it lacks a binary or is past the limit, so
    /// that this machine compiles it instead.
    fn assemble(&self, pieces: &[Piece], bytes: &[u8]) -> Result<Option<Compiled>> {
        let (mut binaries, mut size) = (Vec::new(), 0);
        for piece in pack::pieces(pieces, bytes) {
            let binary = match piece {
                Found::Here { key, data } => Some(Binary { key: key.into(), data: data.into() }),
                Found::Earlier(id) => self.shared_binaries.take(&id)?,
            };
            let Some(binary) = binary.filter(|it| size + it.data.len() <= MAX_INFLATED) else {
                return Ok(None);
            };
            size += binary.data.len();
            binaries.push(binary);
        }
        Ok(Some(Compiled { binaries }))
    }

    /// Deletes the staged files. Call it once the records are saved.
    pub fn clear(self) {
        self.staging.keep_only([]);
    }
}

/// The cache at `path`, if there is one yet.
fn open(path: &Path) -> Result<Option<Snapshot>> {
    match Snapshot::open(path) {
        Err(cache::Error::Missing { .. }) => Ok(None),
        other => Ok(Some(other?)),
    }
}

/// The records for an object and its usage. The usage is marked as imported and never used, since
/// this machine has not seen it.
fn recording(object: Object, usage: Option<Usage>) -> Vec<Record> {
    let usage = usage.map(|it| Record::Usage {
        identity: object.hash(),
        usage: Usage { source: it.source.max(Source::Seed), last_use: 0, ..it },
    });
    [Record::Object(object)].into_iter().chain(usage).collect()
}

/// Offers every binary of a pack to `shared_binaries`, also those of dropped entries.
fn collect_shared_binaries(pack: &[u8], shared_binaries: &mut SharedBinaries) -> Result<()> {
    for (head, bytes) in pack::entries(pack).flatten() {
        if shared_binaries.has_all_wanted() {
            break;
        }
        let Head::Result { pieces, .. } = head else { continue };
        for piece in pack::pieces(&pieces, bytes) {
            if let Found::Here { key, data } = piece {
                shared_binaries.offer(key, data)?;
            }
        }
    }
    Ok(())
}

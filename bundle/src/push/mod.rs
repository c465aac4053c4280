//! Publishing: objects first, and last the manifests that name them.
//!
//! No object is ever replaced by other bytes or deleted, so whichever manifest a reader gets is
//! whole, and a push that was cut off finds its earlier uploads in place.

mod packer;
mod recordings;
mod results;
mod reuse;
mod section_source;

use vkwarm_cache_format::{KnownStamp, Snapshot};

use crate::{
    Error, Refusal, Remote, Result, SecretKey,
    format::{
        Digest,
        manifest::{Manifest, Results, Section},
        names,
    },
};
use packer::Packer;
use recordings::Recordings;
use results::StampResults;
use reuse::Reuse;
use section_source::SectionSource;

/// The most times that one push writes the index, while other pushes keep changing the list of
/// stamps. They write the index too.
const MAX_INDEX_WRITES: usize = 20;

/// What to publish.
pub struct Publication<'a> {
    /// The cache.
    pub snapshot: &'a Snapshot,
    /// The stamp whose results are published. With `None`, only the seed is published.
    pub stamp: Option<&'a KnownStamp>,
    /// The key to sign with.
    pub key: &'a SecretKey,
    /// Whether the recordings include their shaders' code.
    pub code: bool,
    /// Whether to pack and upload everything anew, whatever is there.
    pub repack: bool,
    /// Whether to replace manifests that another key has signed.
    pub replace_key: bool,
    /// The time, in Unix seconds.
    pub now: u64,
}

/// What has been published.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pushed {
    /// Whether the manifest differs from the one that was there.
    pub changed: bool,
    /// The manifest's serial.
    pub serial: u64,
    /// How many pipelines its recordings have.
    pub pipelines: u64,
    /// How many results it has.
    pub results: u64,
    /// How many results the bundle that it replaced had, if that was this key's.
    pub replaced: Option<u64>,
    /// The bytes of all its packs.
    pub size: u64,
}

/// Publishes the app's seed, and the bundle of one stamp.
pub fn push(remote: &Remote, what: &Publication) -> Result<Pushed> {
    let name = names::manifest(what.stamp.map(|known| &known.stamp));
    let last_seed = previous(remote, names::SEED, what)?;
    let last = if what.stamp.is_some() { previous(remote, &name, what)? } else { None };

    let earlier: Vec<_> = last_seed.iter().chain(&last).map(|it| &it.recordings).collect();
    let recordings = Recordings::of(what.snapshot, what.code)?;
    let recordings = section(remote, &recordings, &earlier, what.repack)?;
    let results = what.stamp.map(|known| results(remote, known, last.as_ref(), what));
    let results = results.transpose()?;

    let seed = Manifest { app: remote.app().into(), serial: 0, recordings, results: None };
    // The push of another stamp may have replaced the seed meanwhile, and its serial must not fall.
    let last_seed = previous(remote, names::SEED, what)?;
    let seed_pushed = publish(remote, names::SEED, seed.clone(), last_seed, what)?;
    if results.is_none() {
        return Ok(seed_pushed);
    }
    let pushed = publish(remote, &name, Manifest { results, ..seed }, last, what)?;
    write_index(remote)?;
    Ok(pushed)
}

/// The manifest that will be replaced, if this push's key signed it. Another key's packs are not
/// reused, because that would sign bytes which this publisher has not seen.
fn previous(remote: &Remote, name: &str, what: &Publication) -> Result<Option<Manifest>> {
    let ours = what.key.public();
    match remote.manifest(name, &[ours]) {
        Err(Error::Refused { why: Refusal::Untrusted(theirs), .. }) if !what.replace_key => {
            Err(Refusal::OtherKey { theirs, ours }.of(name))
        }
        Err(error @ Error::Refused { why: Refusal::Newer(_), .. }) if !what.repack => Err(error),
        Err(Error::Refused { .. }) => Ok(None),
        other => Ok(other?.map(|(manifest, _)| manifest)),
    }
}

fn results(
    remote: &Remote,
    known: &KnownStamp,
    last: Option<&Manifest>,
    what: &Publication,
) -> Result<Results> {
    let compiled = StampResults::of(what.snapshot, &known.stamp)?;
    let earlier = Vec::from_iter(last.and_then(|it| it.results.as_ref()).map(|it| &it.section));
    Ok(Results {
        stamp: known.stamp.clone(),
        device_name: known.device_name.clone(),
        driver_name: known.driver_name.clone(),
        section: section(remote, &compiled, &earlier, what.repack)?,
        variants: compiled.into_variants(),
    })
}

/// Makes a section of the entries of `source`, and uploads those that the best of the `earlier`
/// sections lacks.
fn section(
    remote: &Remote,
    source: &impl SectionSource,
    earlier: &[&Section],
    repack: bool,
) -> Result<Section> {
    let inventory = source.inventory(remote)?;
    let summary: Digest = inventory.summary();
    let base = earlier.iter().find(|it| it.summary == summary).or(earlier.first());
    let reuse = match base {
        Some(&base) if !repack && is_complete(remote, base)? => match base.summary == summary {
            true => return Ok(base.clone()),
            false => Reuse::of(remote, base, &inventory.marks)?,
        },
        _ => Reuse::nothing(inventory.marks.len()),
    };
    let mut packer = Packer::new(remote, reuse.packs, reuse.width, repack);
    source.pack(&reuse.kept, &mut packer)?;
    Ok(Section { count: inventory.count, summary, width: reuse.width, packs: packer.finish()? })
}

/// Whether all of a section's objects are still there.
fn is_complete(remote: &Remote, section: &Section) -> Result<bool> {
    let objects = section.packs.iter().flat_map(|pack| [pack.content, pack.marks]);
    Ok(!remote.wait_for_all(objects.map(|content| remote.has(content)))?.contains(&false))
}

/// Signs and writes `manifest`, unless the `last` one says the same.
fn publish(
    remote: &Remote,
    name: &str,
    mut manifest: Manifest,
    last: Option<Manifest>,
    what: &Publication,
) -> Result<Pushed> {
    manifest.serial = last.as_ref().map_or(0, |last| last.serial);
    let changed = last.as_ref() != Some(&manifest);
    if changed {
        manifest.serial = what.now.max(manifest.serial.saturating_add(1));
        remote.wait(remote.write(name, manifest.sign(what.key)?))?;
    }
    Ok(Pushed {
        changed,
        serial: manifest.serial,
        pipelines: manifest.recordings.count,
        results: manifest.results.as_ref().map_or(0, |results| results.section.count),
        replaced: last.filter(|_| changed).and_then(|it| it.results).map(|it| it.section.count),
        size: manifest.size(),
    })
}

/// Writes the list of published stamps. This needs no lock: whoever writes the index last lists the
/// folder again afterwards, and so leaves out no manifest whose own push has ended.
fn write_index(remote: &Remote) -> Result<()> {
    let mut written = None;
    for _ in 0..MAX_INDEX_WRITES {
        let mut stamps = remote.list(names::STAMPS)?;
        stamps.retain(|name| names::parse(name).is_some());
        stamps.sort();
        let index = stamps.join("\n") + "\n";
        if written.as_ref() == Some(&index) {
            break;
        }
        remote.wait(remote.write(names::INDEX, index.clone().into_bytes()))?;
        written = Some(index);
    }
    Ok(())
}

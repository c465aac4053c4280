//! Making a seed from a cache.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use vkwarm_recipe::{Hash, Kind};

use super::{
    Program, Result, Seed, SeedError, Summary, head::Head, item::Item, writer::SeedWriter,
};
use crate::{Snapshot, Source, Usage, error::intact, file::Table, read::View};

/// What a seed holds beside the recorded and imported pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contents {
    /// The code of every shader in the cache. Without it, recipes still name theirs by hash.
    pub code: bool,
    /// The derived pipelines.
    pub derived: bool,
}

/// What an export wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exported {
    /// What the seed holds.
    pub summary: Summary,
    /// How many objects and usages were left out because they are damaged in the cache.
    pub damaged: u64,
}

/// Writes the cache's recordings to `output`, which is replaced only if all goes well. A usage
/// whose recipe is not in the cache is left out.
pub fn export(
    snapshot: &Snapshot,
    program: &Program,
    contents: Contents,
    output: impl AsRef<Path>,
) -> Result<Exported> {
    Ok(export_with(snapshot, program, contents, None, output)?.0)
}

/// As [`export`], and the output also has every recording of `earlier`. The second result is the
/// number of objects that only `earlier` had, or had a usage for.
pub fn export_with(
    snapshot: &Snapshot,
    program: &Program,
    contents: Contents,
    earlier: Option<&Seed>,
    output: impl AsRef<Path>,
) -> Result<(Exported, u64)> {
    let view = snapshot.view();
    let (mut head, renamed) = head_of(&view, program)?;
    if let Some(earlier) = earlier {
        head.generations.extend(earlier.head.generations.clone());
        for profile in earlier.head.profiles.values() {
            head.add_profile(profile.clone());
        }
    }
    // A seed with an item that does not parse still gives those before it.
    let earlier = earlier.into_iter().flat_map(Seed::items);
    let mut earlier = earlier.filter(|it| matches!(it, Ok(_) | Err(SeedError::File(_)))).peekable();
    let left_out = if contents.derived { BTreeSet::new() } else { only_derived(&view)? };
    let mut writer = SeedWriter::create(output.as_ref(), &head)?;
    let (mut damaged, mut carried_over) = (0, 0);
    let kinds = (0..=u8::MAX).map_while(Kind::from_byte);
    for kind in kinds.filter(|kind| contents.code || *kind != Kind::Shader) {
        for entry in view.entries(Some(Table::Object)) {
            let entry = entry?;
            let hash = entry.key.hash;
            if entry.class != kind as u8 || left_out.contains(&hash) {
                continue;
            }
            let object = intact(view.parse(&entry, &mut Vec::new(), crate::values::parse_object))?;
            let usage = if kind.is_pipeline() {
                intact(view.decoded(Table::Usage.key(hash)))?
            } else {
                Some(None)
            };
            let object = object.filter(|object| object.hash() == hash);
            damaged += u64::from(object.is_none()) + u64::from(usage.is_none());
            let usage = usage
                .flatten()
                .filter(|it: &Usage| contents.derived || it.source != Source::Derived);
            let Some(object) = object else { continue };
            let mut item = Item { hash, object, usage: usage.map(|it| rename(it, &renamed)) };
            while let Some(old) =
                earlier.next_if(|old| !old.as_ref().is_ok_and(|old| old.order() > (kind, hash)))
            {
                let old = old?;
                if old.order() < (kind, hash) {
                    writer.add(&old)?;
                    carried_over += 1;
                } else if let Some(old) = old.usage {
                    carried_over += u64::from(item.usage.is_none());
                    item.usage.get_or_insert_with(|| old.clone()).unite(&old);
                }
            }
            writer.add(&item)?;
        }
    }
    for old in earlier {
        writer.add(&old?)?;
        carried_over += 1;
    }
    Ok((Exported { summary: writer.finish()?, damaged }, carried_over))
}

/// The head, and the id that scrubbing gave to each profile and generation.
fn head_of(view: &Arc<View>, program: &Program) -> Result<(Head, BTreeMap<Hash, Hash>)> {
    let (mut head, mut renamed) = (Head::default(), BTreeMap::new());
    head.add_program(program);
    for profile in view.named::<crate::KnownProfile>(Table::Profile) {
        let (id, known) = profile?;
        renamed.insert(id, head.add_profile(known.profile));
    }
    for generation in view.named(Table::Generation) {
        let (id, generation) = generation?;
        renamed.insert(id, head.add_generation(generation));
    }
    Ok((head, renamed))
}

fn rename(usage: Usage, renamed: &BTreeMap<Hash, Hash>) -> Usage {
    let new = |ids: &BTreeSet<Hash>| ids.iter().filter_map(|id| renamed.get(id).copied()).collect();
    Usage { profiles: new(&usage.profiles), generations: new(&usage.generations), ..usage }
}

/// The derived pipelines that no other pipeline has as a library.
fn only_derived(view: &Arc<View>) -> Result<BTreeSet<Hash>> {
    let mut derived = BTreeSet::new();
    for usage in view.named::<Usage>(Table::Usage) {
        let (identity, usage) = usage?;
        derived.extend((usage.source == Source::Derived).then_some(identity));
    }
    Ok(view.unneeded_among(derived)?)
}

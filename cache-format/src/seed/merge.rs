//! Merging seeds into one. Each seed is sorted, so they are read side by side in one pass.

use std::path::Path;

use vkwarm_recipe::Kind;

use super::{Result, Seed, SeedError, Summary, head::Head, item::Item, writer::SeedWriter};

/// Writes the union of `inputs` to `output`, which may be one of them, and is replaced only if
/// all goes well. Their order and any repeats make no difference to its bytes. Without `code`,
/// shaders are left out.
pub fn merge(inputs: &[Seed], code: bool, output: impl AsRef<Path>) -> Result<Summary> {
    let mut writer = SeedWriter::create(output.as_ref(), &united_head(inputs))?;
    let mut streams = Vec::new();
    for seed in inputs {
        let mut items = seed.items();
        streams.push((seed, items.next().transpose()?, items));
    }
    while let Some(least) = streams.iter().filter_map(|it| it.1.as_ref().map(Item::order)).min() {
        let mut united: Option<Item> = None;
        for (seed, next, items) in &mut streams {
            let Some(item) = next.take_if(|item| item.order() == least) else { continue };
            *next = items.next().transpose()?;
            united = Some(match united {
                Some(known) => unite(known, item, seed)?,
                None => item,
            });
        }
        if let Some(item) = united.filter(|item| code || item.object.kind != Kind::Shader) {
            writer.add(&item)?;
        }
    }
    writer.finish()
}

fn united_head(inputs: &[Seed]) -> Head {
    let mut united = Head::default();
    for Seed { head, .. } in inputs {
        head.programs.iter().for_each(|program| united.add_program(program));
        united.generations.extend(head.generations.clone());
        for profile in head.profiles.values() {
            united.add_profile(profile.clone());
        }
    }
    united
}

fn unite(mut known: Item, other: Item, from: &Seed) -> Result<Item> {
    if known.object != other.object {
        return Err(SeedError::Collision { path: from.path().to_owned(), hash: other.hash });
    }
    match (&mut known.usage, other.usage) {
        (Some(usage), Some(other)) => usage.unite(&other),
        (usage @ None, other) => *usage = other,
        (Some(_), None) => {}
    }
    Ok(known)
}

//! Any number of pipelines with results, made by repeating a real sample.
//!
//! Each round changes a few bytes of every recipe and binary. So sizes, compressibility and the
//! sharing of binaries between pipelines are the sample's, and no two rounds share a record.

use std::{collections::BTreeMap, path::Path};

use anyhow::Context;
use vkwarm_cache_format::{Compiled, KnownVariant, Record, Snapshot, Usage, Writer};
use vkwarm_recipe::{Hash, Object};

use super::{Scratch, vkwarm};

pub struct Synthetic {
    pub variant: KnownVariant,
    pipelines: Vec<(Object, Usage, Compiled)>,
}

impl Synthetic {
    /// `sample` is a `.foz` archive, which is compiled first, or else a cache with results.
    pub fn like(sample: &Path) -> anyhow::Result<Self> {
        if sample.extension().is_none_or(|it| it != "foz") {
            return Self::read(&Snapshot::open(sample)?);
        }
        let scratch = Scratch::new()?;
        vkwarm(&scratch, sample, std::thread::available_parallelism()?.get() as u16, &[])?;
        Self::read(&Snapshot::open(scratch.cache())?)
    }

    fn read(snapshot: &Snapshot) -> anyhow::Result<Self> {
        let mut usages: Vec<_> = snapshot.usages().collect::<Result<_, _>>()?;
        usages.sort_by_key(|(_, usage)| usage.first_use);
        let mut found = BTreeMap::new();
        for (id, variant) in snapshot.variants()? {
            let mut pipelines = Vec::new();
            for (identity, usage) in &usages {
                let mut compiled = Compiled::default();
                if snapshot.result(id, *identity, &mut compiled)? {
                    let recipe = snapshot.object(*identity)?.context("a recipe is missing")?;
                    pipelines.push((recipe, usage.clone(), compiled));
                }
            }
            found.insert(pipelines.len(), Self { variant, pipelines });
        }
        let most = found.pop_last().filter(|(count, _)| *count > 0);
        Ok(most.context("the sample has no results")?.1)
    }

    /// Puts a recipe and a usage for each of the first `count` pipelines, and commits.
    pub fn put_recordings(&self, writer: &mut Writer, count: usize) -> anyhow::Result<()> {
        for number in 0..count {
            let (recipe, usage) = (self.recipe(number), self.original(number).1.clone());
            writer.put(&Record::Usage { identity: recipe.hash(), usage })?;
            writer.put(&Record::Object(recipe))?;
        }
        Ok(writer.commit()?)
    }

    pub fn result(&self, variant: Hash, number: usize) -> Record {
        let mut compiled = self.original(number).2.clone();
        let round = (number / self.pipelines.len()) as u32;
        let pieces = compiled.code().len();
        compiled.binaries[..pieces].iter_mut().for_each(|it| it.data.extend(round.to_le_bytes()));
        if compiled.pipeline_key().is_some() {
            compiled.set_pipeline_key([Hash::of_value(&number).0; 2].as_flattened());
        }
        Record::Result { variant, identity: self.recipe(number).hash(), compiled }
    }

    fn original(&self, number: usize) -> &(Object, Usage, Compiled) {
        &self.pipelines[number % self.pipelines.len()]
    }

    fn recipe(&self, number: usize) -> Object {
        let recipe = &self.original(number).0;
        Object { kind: recipe.kind, bytes: [&recipe.bytes[..], &number.to_le_bytes()].concat() }
    }
}

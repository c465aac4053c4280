//! Which input each pipeline came from, for the `Database` column.

use std::collections::HashMap;

use vkwarm_recipe::Hash;
use vkwarm_store::import::{Listing, Sources};

use crate::error::Result;

/// The first input that has each pipeline.
#[derive(Default)]
pub struct Origins {
    /// The inputs' names. The first stands for any pipeline that the maps lack.
    names: Vec<String>,
    by_foz_name: HashMap<u64, usize>,
    by_identity: HashMap<Hash, usize>,
}

impl Origins {
    /// The origins of pipelines that all come from `name`.
    pub fn one(name: String) -> Self {
        Self { names: vec![name], ..Self::default() }
    }

    /// Reads the names of the pipelines in `sources`, which must not be empty.
    pub fn of(sources: &Sources) -> Result<Self> {
        let mut origins = Self::default();
        for (input, Listing { path, foz_names, identities }) in
            sources.listings()?.into_iter().enumerate()
        {
            foz_names.into_iter().for_each(|it| _ = origins.by_foz_name.entry(it).or_insert(input));
            identities
                .into_iter()
                .for_each(|it| _ = origins.by_identity.entry(it).or_insert(input));
            origins.names.push(path.display().to_string());
        }
        Ok(origins)
    }

    /// Keeps the origins of pipelines whose identities have changed since a seed was written.
    pub fn rename(&mut self, current_name: impl Fn(Hash) -> Hash) {
        self.by_identity =
            self.by_identity.drain().map(|(former, input)| (current_name(former), input)).collect();
    }

    /// The name of the input that has the pipeline with this identity, under this hash.
    pub fn name(&self, identity: Hash, foz_name: u64) -> &str {
        &self.names
            [*self.by_foz_name.get(&foz_name).or(self.by_identity.get(&identity)).unwrap_or(&0)]
    }
}

//! Giving the recipes and results of a bundle that an earlier vkwarm pushed the names that the
//! present capture rules give them.

use std::collections::HashSet;

use vkwarm_cache_format::{Recaptured, Snapshot};
use vkwarm_recipe::Hash;

use crate::Result;

/// The present names of one pull's recipes and results.
pub struct Renames {
    /// The recipes of this pull.
    pub recipes: Recaptured,
    /// The cache that is pulled into. Its former names are those of earlier pulls' recipes.
    cache: Option<Snapshot>,
    /// The variant and present identity of each result so far.
    results: HashSet<(Hash, Hash)>,
    /// How many results were left out, as an earlier one has their present identity.
    pub duplicate_results: u64,
}

impl Renames {
    pub fn new(recipes: Recaptured, cache: Option<Snapshot>) -> Self {
        Self { recipes, cache, results: HashSet::new(), duplicate_results: 0 }
    }

    /// The identity to store a result under, or `None` if an earlier result of this pull has that
    /// identity.
    pub fn identity_of_result(&mut self, variant: Hash, identity: Hash) -> Result<Option<Hash>> {
        let name = self.recipes.current_name(identity)?;
        let name = self.cache.as_ref().map_or(Ok(name), |cache| cache.current_name(name))?;
        let is_first = self.results.insert((variant, name));
        self.duplicate_results += u64::from(!is_first);
        Ok(is_first.then_some(name))
    }
}

//! Finding objects by the names that earlier capture rules gave them.

use std::sync::Arc;

use vkwarm_recipe::Hash;

use super::{Snapshot, View};
use crate::{
    Result,
    error::intact,
    file::{Entry, Table},
    values::{former_name, rules_note},
};

impl View {
    /// The name that replaced `former`, if any. A damaged record counts as missing.
    pub fn next_name(&self, former: Hash) -> Result<Option<Hash>> {
        Ok(intact(self.decoded(former_name::key(former)))?.flatten())
    }

    /// Every former name, in order, from the index alone.
    pub fn former_names(self: &Arc<Self>) -> impl Iterator<Item = Result<Hash>> + use<> {
        let former = |entry: Entry| (entry.class == former_name::CLASS).then_some(entry.key.hash);
        self.entries(Some(Table::Identifier)).filter_map(move |it| it.map(former).transpose())
    }
}

impl Snapshot {
    /// The name that the object once called `name` has now. Any other name comes back as it is.
    pub fn current_name(&self, name: Hash) -> Result<Hash> {
        let view = self.view();
        former_name::follow(name, |name| view.next_name(name))
    }

    /// Every name that an object here had under earlier capture rules, in order.
    pub fn former_names(&self) -> impl Iterator<Item = Result<Hash>> + use<> {
        self.view().former_names()
    }

    /// Whether the cache may have former names. Nothing is read from the file.
    pub fn has_former_names(&self) -> bool {
        self.view().manifest.as_ref().is_none_or(|it| former_name::any_in(&it.tally))
    }

    /// Whether its recipes are known to be as the present capture rules make them. If they are not,
    /// opening a [`Writer`](crate::Writer) may give pipelines new identities.
    pub fn follows_current_rules(&self) -> Result<bool> {
        let view = self.view();
        let Some(manifest) = &view.manifest else { return Ok(false) };
        let holds = |_: &Entry, value: &[u8]| Some(rules_note::holds(value, view.revision));
        Ok(!rules_note::is_needed(manifest)
            || intact(view.get(rules_note::key(), holds))?.flatten() == Some(true))
    }
}

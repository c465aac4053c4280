//! Working out which of a cache's objects the present capture rules give other names.
//!
//! An object's bytes hold the names of what it refers to. So a changed sampler renames its set
//! layout, that renames the pipeline layout, and so on up to the links of a library.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use vkwarm_recipe::{Hash, Kind, Object, tree::Canonicaliser};

use super::View;
use crate::{
    Result, Usage,
    error::intact,
    file::{Entry, Key, Table},
    values::{self, outcome::Stored},
};

/// The objects of one commit that are renamed. It holds names only, and reads the rest when asked.
pub struct Renaming {
    pub view: Arc<View>,
    /// The new name of each renamed object, by its old name.
    pub names: HashMap<Hash, Hash>,
    /// The outcomes of the renamed pipelines, in the file's order.
    pub outcomes: Vec<Entry>,
    outcome_keys: HashSet<Key>,
}

impl Renaming {
    /// Captures each recipe of `view` again, under the present rules. An object that is referred to
    /// and missing from `view` takes its name from the former names of `view`, or else from those
    /// of `elsewhere`.
    pub fn of(view: Arc<View>, elsewhere: Option<&View>) -> Result<Self> {
        let (names, canonicaliser) = Default::default();
        let mut walk = Walk { view: &view, elsewhere, names, canonicaliser };
        for entry in view.entries(Some(Table::Object)) {
            let entry = entry?;
            if entry.class != Kind::Shader as u8 {
                walk.resolve_name(entry.key.hash)?;
            }
        }
        // A pipeline whose recipe was lost to damage has a usage still, and an import may have
        // brought the recipe back under its new name.
        for former in view.former_names() {
            let former = former?;
            if view.find(Table::Usage.key(former))?.is_some() {
                walk.resolve_name(former)?;
            }
        }
        let mut names = walk.names;
        names.retain(|old, new| old != new);
        let outcomes = if names.is_empty() { Vec::new() } else { outcomes_of(&view, &names)? };
        let outcome_keys = outcomes.iter().map(|entry| entry.key).collect();
        Ok(Self { view, names, outcomes, outcome_keys })
    }

    /// Whether the record of `key` is filed under an old name.
    pub fn moves(&self, key: Key) -> bool {
        match key.table {
            Table::Object | Table::Usage => self.names.contains_key(&key.hash),
            _ => self.outcome_keys.contains(&key),
        }
    }

    /// The object once called any of `olds`, as it is now. `None` if all of those are lost.
    pub fn object(&self, olds: &[Hash], rules: &mut Canonicaliser) -> Result<Option<Object>> {
        for &old in olds {
            if let Some(object) = read(&self.view, old)? {
                return Ok(rules.recapture(&object, |it| *self.names.get(&it).unwrap_or(&it)));
            }
        }
        Ok(None)
    }

    /// The usage of the pipeline `new`, united with the usages under its old names `olds`. Use
    /// counts are added, except that of a name which an earlier migration already replaced, and
    /// whose count was added then.
    pub fn usage(&self, new: Hash, olds: &[Hash]) -> Result<Option<Usage>> {
        let (mut united, mut uses) = (None::<Usage>, 0u64);
        for &name in olds.iter().chain([&new]) {
            let usage = intact(self.view.decoded::<Usage>(Table::Usage.key(name)))?;
            let Some(usage) = usage.flatten() else { continue };
            if self.view.next_name(name)?.is_none() {
                uses = uses.saturating_add(usage.uses);
            }
            united.get_or_insert_with(|| usage.clone()).unite(&usage);
        }
        Ok(united.map(|it| Usage { uses: uses.max(it.uses), ..it }))
    }
}

/// The object, unless it is missing or damaged.
fn read(view: &View, hash: Hash) -> Result<Option<Object>> {
    Ok(intact(view.object(hash))?.flatten().filter(|object| object.hash() == hash))
}

fn outcomes_of(view: &Arc<View>, names: &HashMap<Hash, Hash>) -> Result<Vec<Entry>> {
    let listed = view.list(Table::Outcome, |entry, value| {
        let stored = Stored::parse(entry.class, value)?;
        let moves = names.contains_key(&stored.identity) && values::is_well_formed(entry, value);
        moves.then_some(*entry)
    });
    let mut outcomes = listed.collect::<Result<Vec<_>>>()?;
    outcomes.sort_unstable_by_key(|entry| entry.offset);
    Ok(outcomes)
}

/// A depth-first walk with a stack of its own, since libraries can nest to any depth.
struct Walk<'a> {
    view: &'a View,
    elsewhere: Option<&'a View>,
    /// The present name of each object that is renamed or referred to.
    names: HashMap<Hash, Hash>,
    canonicaliser: Canonicaliser,
}

/// What an object's present name follows from.
enum Origin {
    Object(Object),
    /// The object is missing, and this name has taken its place.
    Replaced(Hash),
    Lost,
}

impl Walk<'_> {
    /// Finds the present name of `root`, after those of all that it refers to.
    fn resolve_name(&mut self, root: Hash) -> Result<()> {
        // Each name is paired with whether the names that it depends on have been pushed above it.
        let mut stack = vec![(root, false)];
        while let Some((hash, is_expanded)) = stack.pop() {
            if !is_expanded && self.names.contains_key(&hash) {
                continue;
            }
            let origin = self.origin(hash)?;
            let mut needed = if is_expanded { Vec::new() } else { origin.depends_on() };
            needed.retain(|it| !self.names.contains_key(it));
            if !needed.is_empty() {
                // Until its references are resolved, the object keeps its old name. This ends a
                // circle of forged references.
                self.names.insert(hash, hash);
                stack.push((hash, true));
                stack.extend(needed.into_iter().map(|it| (it, false)));
                continue;
            }
            let rename = |old| *self.names.get(&old).unwrap_or(&old);
            let name = match origin {
                Origin::Object(object) => {
                    self.canonicaliser.recapture(&object, rename).map_or(hash, |new| new.hash())
                }
                Origin::Replaced(next) => rename(next),
                Origin::Lost => hash,
            };
            if name != hash || hash != root {
                self.names.insert(hash, name);
            }
        }
        Ok(())
    }

    fn origin(&self, hash: Hash) -> Result<Origin> {
        if let Some(object) = read(self.view, hash)? {
            return Ok(Origin::Object(object));
        }
        for view in [self.view].into_iter().chain(self.elsewhere) {
            if let Some(next) = view.next_name(hash)? {
                return Ok(Origin::Replaced(next));
            }
        }
        Ok(Origin::Lost)
    }
}

impl Origin {
    fn depends_on(&self) -> Vec<Hash> {
        match self {
            Self::Object(object) => {
                let references = object.references().unwrap_or_default().into_iter();
                references.filter(|it| it.kind != Kind::Shader).map(|it| it.hash).collect()
            }
            Self::Replaced(next) => vec![*next],
            Self::Lost => Vec::new(),
        }
    }
}

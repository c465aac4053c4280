//! Giving a cache's recipes the names that the present capture rules give them.
//!
//! A writer does this when it opens a cache that has no valid [note](rules_note), in one commit.

use std::sync::Arc;

use vkwarm_recipe::{Hash, Kind, Object, tree::Canonicaliser};

use super::{Writer, merge_rules::UseCountMerge, writer::CaptureRulesState};
use crate::{
    Problem, Record, Result,
    error::intact,
    file::{REMOVED, Table},
    read::{Renaming, View},
    values::{
        self, former_name,
        outcome::{self, COMPILED, Stored},
        rules_note,
    },
};

/// What taking in a [`Renaming`] changed.
#[derive(Default)]
pub struct Renamed {
    /// How many records changed the cache.
    pub changed: u64,
    /// How many of them are results.
    pub results: u64,
}

impl Writer {
    /// Migrates the cache and commits, unless its note says that there is no need.
    pub(super) fn migrate_if_outdated(&mut self) -> Result<()> {
        let is_current = !rules_note::is_needed(&self.store.manifest)
            || (self.store.get(rules_note::key(), &mut Vec::new())?)
                .is_some_and(|(_, value)| rules_note::holds(value, self.revision()));
        if is_current {
            self.rules = CaptureRulesState::Current { noted: Some(self.revision().recordings) };
            return Ok(());
        }
        self.migrate(None)
    }

    /// Captures every recipe again, and commits. `elsewhere` is as for [`Renaming::of`].
    pub(crate) fn migrate(&mut self, elsewhere: Option<&View>) -> Result<()> {
        self.commit()?;
        self.abandon_on_error(|writer| {
            let view = Arc::new(View::open(writer.store.log().clone(), true)?);
            writer.take_renamed(&Renaming::of(view, elsewhere)?)
        })?;
        self.rules = CaptureRulesState::Current { noted: None };
        self.commit()
    }

    /// Files the renamed objects, usages and outcomes of this cache or another under their new
    /// names, and removes what this cache has under the old ones.
    pub(super) fn take_renamed(&mut self, renaming: &Renaming) -> Result<Renamed> {
        let mut pairs: Vec<_> = renaming.names.iter().map(|(&old, &new)| (new, old)).collect();
        pairs.sort_unstable();
        let mut renamed = Renamed::default();
        for alike in pairs.chunk_by(|one, other| one.0 == other.0) {
            let olds: Vec<_> = alike.iter().map(|&(_, old)| old).collect();
            match self.take_object(renaming, alike[0].0, &olds) {
                // What cannot be stored under its new name stays under its old ones.
                Err(error) if error.is_refusal() => {}
                changed => renamed.changed += changed?,
            }
        }
        self.take_outcomes(renaming, &mut renamed)?;
        Ok(renamed)
    }

    fn take_object(&mut self, renaming: &Renaming, new: Hash, olds: &[Hash]) -> Result<u64> {
        let mut changed = 0;
        if let Some(object) = renaming.object(olds, &mut self.canonicaliser)? {
            changed += u64::from(self.put_object(object.kind, new, &object.bytes)?);
        }
        if let Some(usage) = renaming.usage(new, olds)? {
            let record = Record::Usage { identity: new, usage };
            changed += u64::from(self.apply(&record, UseCountMerge::Larger)?);
        }
        for &old in olds {
            changed += u64::from(self.set_former_name(old, new)?);
            for table in [Table::Usage, Table::Object] {
                self.store.set(table.key(old), REMOVED, &[])?;
            }
        }
        Ok(changed)
    }

    /// Files the outcomes of renamed pipelines under their new names. Where several get one name,
    /// the outcome of highest rank stays, as when caches are merged.
    fn take_outcomes(&mut self, renaming: &Renaming, renamed: &mut Renamed) -> Result<()> {
        let (mut buffer, mut our_buffer) = (Vec::new(), Vec::new());
        for entry in &renaming.outcomes {
            let value = intact(renaming.view.log.read(entry, &mut buffer))?;
            let Some(stored) = value.and_then(|it| Stored::parse(entry.class, it)) else {
                continue;
            };
            // `Unsupported` and `Invalid` were judged on the old bytes, and may have been caused by
            // a member that the present rules leave out. Such outcomes are dropped.
            let is_obsolete = matches!(
                outcome::problem_of(entry.class),
                Some(Problem::Unsupported | Problem::Invalid)
            );
            let identity = renaming.names[&stored.identity];
            let key = outcome::key(stored.variant, identity);
            let ours = self.store.get(key, &mut our_buffer)?;
            let is_better = |class| outcome::rank(entry.class) > outcome::rank(class);
            if !is_obsolete && ours.is_none_or(|(ours, _)| is_better(ours.class)) {
                self.store.write(ours, key, entry.class, &stored.encode_for(identity))?;
                renamed.changed += 1;
                renamed.results += u64::from(entry.class == COMPILED);
            }
            self.store.set(entry.key, REMOVED, &[])?;
        }
        Ok(())
    }

    /// Notes that the object which earlier capture rules called `former` is now called `current`,
    /// and returns whether that changed the cache. It is saved by the next commit.
    pub fn put_former_name(&mut self, former: Hash, current: Hash) -> Result<bool> {
        self.abandon_on_error(|writer| {
            // The cache has another successor or still a usage for this name, so damage hid it from
            // the migration. The next writer must migrate again.
            if writer.next_name(former)?.is_some_and(|next| next != current)
                || writer.store.get(Table::Usage.key(former), &mut Vec::new())?.is_some()
            {
                writer.rules = CaptureRulesState::Unknown;
                writer.store.set(rules_note::key(), REMOVED, &[])?;
            }
            writer.set_former_name(former, current)
        })
    }

    fn set_former_name(&mut self, former: Hash, current: Hash) -> Result<bool> {
        self.store.set(former_name::key(former), former_name::CLASS, &values::encode(&current))
    }

    fn next_name(&mut self, former: Hash) -> Result<Option<Hash>> {
        self.store.decoded(former_name::key(former))
    }

    /// The name that the object once called `name` has now.
    pub(super) fn current_name(&mut self, name: Hash) -> Result<Hash> {
        if !former_name::any_in(&self.store.manifest.tally) {
            return Ok(name);
        }
        former_name::follow(name, |name| self.next_name(name))
    }

    /// Stores an object of a part, whose layer may have earlier rules. A part has each object after
    /// all that it refers to, so those have their former names by now.
    pub(super) fn put_recaptured(&mut self, kind: Kind, hash: Hash, bytes: &[u8]) -> Result<bool> {
        if kind == Kind::Shader
            || self.store.get(Table::Object.key(hash), &mut Vec::new())?.is_some()
        {
            return self.put_object(kind, hash, bytes);
        }
        let (mut rules, mut failure): (Canonicaliser, _) =
            (std::mem::take(&mut self.canonicaliser), None);
        let new = rules.recapture(&Object { kind, bytes: bytes.to_vec() }, |name| {
            self.current_name(name).map_err(|error| failure = Some(error)).unwrap_or(name)
        });
        self.canonicaliser = rules;
        failure.map_or(Ok(()), Err)?;
        let Some(new) = new else { return self.put_object(kind, hash, bytes) };
        let is_new = self.put_object(kind, new.hash(), &new.bytes)?;
        Ok(self.set_former_name(hash, new.hash())? | is_new)
    }
}

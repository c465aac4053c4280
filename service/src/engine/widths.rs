//! Following a run with one by 32-bit workers, where the cache has a 32-bit program's profile.

use std::{collections::BTreeMap, mem};

use vkwarm_cache_format::{Backend, Snapshot};
use vkwarm_protocol::worker::Task;

use super::{Engine, Finished, Totals, tally::Stand};
use crate::{
    error::{Error, Result},
    home::Cache,
    report::say,
    workers::Width,
};

impl Engine<'_> {
    pub(super) fn run_for_each_width(&mut self, cache: &Cache, task: Task) -> Result<Finished> {
        let wide = self.run_for_the_present_driver(cache, task)?;
        // A running program has said which width it has, and its warm-up chose that driver.
        let is_chosen = !self.options.focus.profiles.is_empty();
        // A target and a shard are each for one stamp.
        let is_for_one = self.driver.choice.target.is_some() || self.options.shard.is_some();
        let is_last = is_chosen || is_for_one || self.driver.choice.width == Width::Narrow;
        if is_last || wide.error.is_some() || self.control.must_stop() {
            return Ok(wide);
        }
        if !has_narrow(&Snapshot::open(&cache.path)?)? {
            return Ok(wide);
        }
        let driver = match self.driver.narrow(self.ledger, self.control) {
            Ok(it) if task != Task::Compile && it.stamp().backend == Backend::DriverCache => {
                return Ok(wide);
            }
            Ok(driver) => driver,
            Err(Error::Interrupted) => return Ok(wide),
            Err(error) => {
                say::warning(format_args!("{} has a 32-bit program, but {error}", cache.title()));
                return Ok(wide);
            }
        };
        let own = mem::replace(&mut self.driver, driver);
        if self.driver.found().sandbox_gaps != own.found().sandbox_gaps {
            self.warn_of_sandbox_gaps();
        }
        let narrow = self.run_for_the_present_driver(cache, task);
        self.driver = own;
        let (Finished { totals: narrow, error }, mut totals) = (narrow?, wide.totals);
        match task {
            Task::Compile => totals = join(totals, narrow),
            _ => totals.add(narrow),
        }
        Ok(Finished { totals, error })
    }
}

/// Whether a 32-bit program has used the cache.
pub fn has_narrow(snapshot: &Snapshot) -> Result<bool> {
    let profiles = snapshot.profiles()?;
    Ok(profiles.values().any(|known| Width::of(known.profile.pointer_width) == Width::Narrow))
}

/// The totals of both runs, in which a pipeline of both widths counts once, by its worst.
fn join(wide: Totals, narrow: Totals) -> Totals {
    let mut joined = Totals {
        dormant: wide.dormant,
        missing_shaders: wide.missing_shaders.max(narrow.missing_shaders),
        warnings: wide.warnings + narrow.warnings,
        unkeyed: wide.unkeyed + narrow.unkeyed,
        unreproduced: wide.unreproduced + narrow.unreproduced,
        ..Totals::default()
    };
    let mut troubles = [wide.problems, narrow.problems].concat();
    troubles.sort_by_key(|trouble| trouble.outcome);
    let troubles: BTreeMap<_, _> = troubles.into_iter().map(|it| (it.identity, it)).collect();
    let mut stands = [wide.stands, narrow.stands].concat();
    stands.sort_by_key(|&(_, stand)| stand);
    for (identity, stand) in BTreeMap::<_, Stand>::from_iter(stands) {
        if !troubles.contains_key(&identity) {
            joined.add_stand(identity, stand);
        }
    }
    troubles.into_values().for_each(|trouble| joined.add_trouble(trouble));
    joined
}

#[cfg(test)]
mod tests {
    use vkwarm_cache_format::Problem;
    use vkwarm_recipe::Hash;

    use super::*;
    use crate::engine::{Counts, Trouble};

    fn totals(stands: &[(u8, Stand)], problems: &[(u8, Problem)]) -> Totals {
        let mut totals = Totals::default();
        stands.iter().for_each(|&(name, stand)| totals.add_stand(Hash([name; 16]), stand));
        for &(name, outcome) in problems {
            totals.add_trouble(Trouble { identity: Hash([name; 16]), outcome, reason: "".into() });
        }
        totals
    }

    #[test]
    fn a_pipeline_of_both_widths_counts_once_by_its_worst() {
        use Stand::*;
        let wide = [(1, FromStore), (2, Compiled), (3, Pending), (4, Compiled)];
        let narrow = [(2, FromStore), (3, Compiled), (6, Compiled)];
        let wide = totals(&wide, &[(5, Problem::Crashed)]);
        let narrow = totals(&narrow, &[(4, Problem::Failed), (5, Problem::Unsupported)]);
        let (from_store, compiled, pending, failed, crashed) = (1, 2, 1, 1, 1);
        assert_eq!(
            join(wide, narrow).counts,
            Counts {
                total: 6,
                from_store,
                compiled,
                pending,
                failed,
                crashed,
                ..Counts::default()
            }
        );
    }
}

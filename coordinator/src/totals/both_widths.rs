//! The totals of a cache that both 64-bit and 32-bit workers have compiled.

use std::collections::BTreeMap;

use super::tally::{Category, Totals};

/// The totals of both runs. A pipeline that is in both counts once, by its worse outcome.
pub fn join(own: Totals, bits32: Totals) -> Totals {
    let mut joined = Totals {
        dormant: own.dormant,
        missing_shaders: own.missing_shaders.max(bits32.missing_shaders),
        warnings: own.warnings + bits32.warnings,
        unkeyed: own.unkeyed + bits32.unkeyed,
        unreproduced: own.unreproduced + bits32.unreproduced,
        descriptions: own.descriptions,
        ..Totals::default()
    };
    joined.descriptions.join(bits32.descriptions);
    let mut problems = [own.problems, bits32.problems].concat();
    problems.sort_by_key(|problem| problem.outcome);
    let problems: BTreeMap<_, _> = problems.into_iter().map(|it| (it.identity, it)).collect();
    let mut categories = [own.categories, bits32.categories].concat();
    categories.sort_by_key(|&(_, category)| category);
    for (identity, category) in BTreeMap::<_, Category>::from_iter(categories) {
        if !problems.contains_key(&identity) {
            joined.add_pipeline(identity, category);
        }
    }
    problems.into_values().for_each(|problem| joined.add_problem(problem));
    joined
}

#[cfg(test)]
mod tests {
    use vkwarm_cache_format::Problem;
    use vkwarm_recipe::Hash;
    use vkwarm_store::PipelineProblem;

    use super::*;
    use crate::totals::Counts;

    fn totals(categories: &[(u8, Category)], problems: &[(u8, Problem)]) -> Totals {
        let mut totals = Totals::default();
        categories
            .iter()
            .for_each(|&(name, category)| totals.add_pipeline(Hash([name; 16]), category));
        for &(name, outcome) in problems {
            totals.add_problem(PipelineProblem {
                identity: Hash([name; 16]),
                outcome,
                reason: "".into(),
            });
        }
        totals
    }

    #[test]
    fn a_pipeline_of_both_widths_counts_once_by_its_worst() {
        use Category::*;
        let own = [(1, FromStore), (2, Compiled), (3, Pending), (4, Compiled)];
        let bits32 = [(2, FromStore), (3, Compiled), (6, Compiled)];
        let own = totals(&own, &[(5, Problem::Crashed)]);
        let bits32 = totals(&bits32, &[(4, Problem::Failed), (5, Problem::Unsupported)]);
        let (from_store, compiled, pending, failed, crashed) = (1, 2, 1, 1, 1);
        assert_eq!(
            join(own, bits32).counts,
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

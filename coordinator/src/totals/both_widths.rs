//! The totals of a cache that both 64-bit and 32-bit workers have compiled.

use std::collections::BTreeMap;

use super::tally::{Stand, Totals};

/// The totals of both runs, in which a pipeline of both widths counts once, by its worst.
pub fn join(wide: Totals, narrow: Totals) -> Totals {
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
    troubles.into_values().for_each(|trouble| joined.add_problem(trouble));
    joined
}

#[cfg(test)]
mod tests {
    use vkwarm_cache_format::Problem;
    use vkwarm_recipe::Hash;

    use super::*;
    use crate::totals::Counts;
    use vkwarm_store::PipelineProblem;

    fn totals(stands: &[(u8, Stand)], problems: &[(u8, Problem)]) -> Totals {
        let mut totals = Totals::default();
        stands.iter().for_each(|&(name, stand)| totals.add_stand(Hash([name; 16]), stand));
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

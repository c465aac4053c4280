//! Comparing two files of statistics, and holding the second to a limit.

use std::{collections::BTreeSet, path::Path, str::FromStr};

use serde::Serialize;

use super::read::{self, Key, Table};
use crate::error::{Error, Result};

/// A statistic with one of these in its name is the better the higher it is. Any other is a cost.
const HIGHER_IS_BETTER: [&str; 7] =
    ["dispatch width", "occupancy", "subgroups per", "threads", "vopd", "warps", "waves"];

/// The value of `--max-regression`.
#[derive(Clone, Debug)]
pub struct Limit {
    /// `None` for every statistic that has no limit of its own.
    statistic: Option<String>,
    percent: f64,
}

#[derive(Serialize)]
pub struct Comparison {
    /// The executables that both files have. Only they count in what follows.
    pub executables: usize,
    pub pipelines: usize,
    pub statistics: Vec<Total>,
    pub compile_seconds: [f64; 2],
    pub only_in_a: Unmatched,
    pub only_in_b: Unmatched,
    pub holds: bool,
    /// Why it does not hold.
    pub failures: Vec<String>,
}

/// One statistic, over the executables that have it in both files.
#[derive(Serialize)]
pub struct Total {
    pub name: String,
    pub higher_is_better: bool,
    #[serde(flatten)]
    pub change: Change,
    pub helped: u64,
    pub hurt: u64,
    /// The executables that are hurt the most in proportion, the worst first.
    pub worst: Vec<Hurt>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Change {
    pub a: f64,
    pub b: f64,
    /// It is infinite, and `null` in JSON, if only `a` is zero.
    pub percent: f64,
}

#[derive(Serialize)]
pub struct Hurt {
    #[serde(flatten)]
    pub executable: ExecutableName,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Serialize)]
pub struct ExecutableName {
    pub pipeline: String,
    pub executable: String,
}

/// What one file has and the other lacks.
#[derive(Serialize)]
pub struct Unmatched {
    pub pipelines: Vec<String>,
    /// The executables of pipelines that both have.
    pub executables: Vec<ExecutableName>,
    pub statistics: Vec<String>,
    /// How many cells are empty only in the other file, among the rows and columns that both have.
    pub values: usize,
}

impl FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (statistic, percent) =
            text.rsplit_once('=').map_or((None, text), |(name, it)| (Some(name.trim().into()), it));
        let percent = percent
            .trim()
            .trim_end_matches('%')
            .parse()
            .ok()
            .filter(|it| (0.0..f64::INFINITY).contains(it));
        Ok(Self {
            statistic,
            percent: percent.ok_or("expected a percentage, such as 2 or VGPRs=0.5")?,
        })
    }
}

/// Compares the file `b` with `a`, and names the `top` worst executables for each statistic.
pub fn compare(a: &Path, b: &Path, limits: &[Limit], top: usize) -> Result<Comparison> {
    let (first, second) = (read::read(a)?, read::read(b)?);
    for (path, table, other) in [(b, &second, &first), (a, &first, &second)] {
        if let Some(what) = read::spreadsheet_damage(table, other) {
            return Err(Error::Usage(format!("{}: {what}", path.display())));
        }
    }
    let mut comparison = Comparison::of(&first, &second, top);
    comparison.hold_to(limits)?;
    Ok(comparison)
}

impl Comparison {
    fn of(a: &Table, b: &Table, top: usize) -> Self {
        let shared = Vec::from_iter(
            a.rows.iter().filter_map(|(key, row)| Some((key, row, b.rows.get(key)?))),
        );
        let pipelines = BTreeSet::from_iter(shared.iter().map(|it| it.0.pipeline));
        let total = |(in_a, name): (usize, &String)| {
            let in_b = b.column(name)?;
            let values = shared.iter().filter_map(|(key, a, b)| {
                Some((*key, Change::of((*a.get(in_a)?)?, (*b.get(in_b)?)?)))
            });
            let mut values = values.peekable();
            values.peek().is_some().then(|| Total::of(name, values, top))
        };
        Self {
            executables: shared.len(),
            pipelines: pipelines.len(),
            statistics: a.statistics.iter().enumerate().filter_map(total).collect(),
            compile_seconds: [a, b]
                .map(|table| pipelines.iter().fold(0.0, |sum, it| sum + table.nanos[it]) / 1e9),
            only_in_a: Unmatched::of(a, b),
            only_in_b: Unmatched::of(b, a),
            holds: true,
            failures: Vec::new(),
        }
    }

    /// With any limit, a comparison also fails if it has nothing to compare or if B lacks anything
    /// that A has.
    fn hold_to(&mut self, limits: &[Limit]) -> Result<()> {
        let names = || self.statistics.iter().map(|it| &*it.name);
        if let Some(unknown) = limits
            .iter()
            .flat_map(|it| &it.statistic)
            .find(|it| !names().any(|name| name.eq_ignore_ascii_case(it)))
        {
            let known = Vec::from_iter(names()).join(", ");
            return Err(Error::Usage(format!(
                "{unknown:?} is not a statistic of both files, which share these: {known}"
            )));
        }
        for total in &self.statistics {
            let own = limits.iter().rfind(|it| {
                it.statistic.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(&total.name))
            });
            let Some(limit) = own.or(limits.iter().rfind(|it| it.statistic.is_none())) else {
                continue;
            };
            if total.change.regression(total.higher_is_better) > limit.percent {
                let Change { a, b, .. } = total.change;
                self.failures.push(format!(
                    "{} went from {a} to {b}, which is worse by over {}%",
                    total.name, limit.percent
                ));
            }
        }
        if !limits.is_empty() {
            let Unmatched { pipelines, executables, statistics, values } = &self.only_in_a;
            let is_general = limits.iter().any(|it| it.statistic.is_none());
            let lost = [
                (pipelines.len(), "pipelines"),
                (executables.len(), "executables"),
                (if is_general { statistics.len() } else { 0 }, "statistics"),
                (*values, "values"),
            ];
            self.failures.extend(
                lost.iter()
                    .filter(|it| it.0 > 0)
                    .map(|(number, what)| format!("B lacks {number} of A's {what}")),
            );
            let is_empty = self.executables == 0 || self.statistics.is_empty();
            self.failures.extend(is_empty.then(|| "the files have nothing to compare".into()));
        }
        self.holds = self.failures.is_empty();
        Ok(())
    }
}

impl Total {
    fn of<'a>(name: &str, changes: impl Iterator<Item = (&'a Key, Change)>, top: usize) -> Self {
        let higher_is_better =
            HIGHER_IS_BETTER.iter().any(|word| name.to_lowercase().contains(word));
        let (mut a, mut b, mut helped, mut hurt) = (0.0, 0.0, 0, Vec::new());
        for (key, change) in changes {
            (a, b) = (a + change.a, b + change.b);
            helped += u64::from(change.regression(higher_is_better) < 0.0);
            hurt.extend((change.regression(higher_is_better) > 0.0).then_some((key, change)));
        }
        let badness = |it: &Change| (it.regression(higher_is_better), (it.b - it.a).abs());
        hurt.sort_by(|x, y| {
            let (x, y) = (badness(&x.1), badness(&y.1));
            y.0.total_cmp(&x.0).then(y.1.total_cmp(&x.1))
        });
        let worst = hurt
            .iter()
            .take(top)
            .map(|&(key, change)| Hurt { executable: key.into(), change })
            .collect();
        Self {
            name: name.into(),
            higher_is_better,
            change: Change::of(a, b),
            helped,
            hurt: hurt.len() as u64,
            worst,
        }
    }
}

impl Change {
    fn of(a: f64, b: f64) -> Self {
        Self { a, b, percent: if a == b { 0.0 } else { (b - a) * 100.0 / a.abs() } }
    }

    /// By how many percent `b` is worse. It is negative if `b` is better.
    pub fn regression(self, higher_is_better: bool) -> f64 {
        if higher_is_better { -self.percent } else { self.percent }
    }
}

impl Unmatched {
    fn of(own: &Table, other: &Table) -> Self {
        let is_unmatched =
            |key: &&Key| other.nanos.contains_key(&key.pipeline) && !other.rows.contains_key(key);
        let in_other = Vec::from_iter(own.statistics.iter().map(|name| other.column(name)));
        let lacking = |(key, row): (&Key, &Vec<Option<f64>>)| {
            let theirs = other.rows.get(key)?;
            let is_empty = |at: usize| theirs.get(at).is_none_or(Option::is_none);
            Some(
                row.iter()
                    .zip(&in_other)
                    .filter(|(value, at)| value.is_some() && at.is_some_and(is_empty))
                    .count(),
            )
        };
        Self {
            values: own.rows.iter().filter_map(lacking).sum(),
            pipelines: own
                .nanos
                .keys()
                .filter(|it| !other.nanos.contains_key(it))
                .map(|it| format!("{it:016x}"))
                .collect(),
            executables: own.rows.keys().filter(is_unmatched).map(Into::into).collect(),
            statistics: own
                .statistics
                .iter()
                .filter(|it| !other.statistics.contains(it))
                .cloned()
                .collect(),
        }
    }
}

impl From<&Key> for ExecutableName {
    fn from(key: &Key) -> Self {
        Self { pipeline: format!("{:016x}", key.pipeline), executable: key.executable.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A table with a row of `[VGPRs, Max waves, Spills]` for each pipeline.
    fn table(rows: &[(u64, [f64; 3])]) -> Table {
        let key = |pipeline| Key { pipeline, executable: "Vertex".into(), repeat: 0 };
        Table {
            statistics: ["VGPRs", "Max waves", "Spills"].map(String::from).into(),
            rows: rows
                .iter()
                .map(|(pipeline, values)| (key(*pipeline), values.map(Some).into()))
                .collect(),
            nanos: rows.iter().map(|row| (row.0, 5e8)).collect(),
        }
    }

    fn failures(a: &Table, b: &Table, limits: &[&str]) -> Vec<String> {
        let mut comparison = Comparison::of(a, b, 1);
        comparison.hold_to(&Vec::from_iter(limits.iter().map(|it| it.parse().unwrap()))).unwrap();
        comparison.failures
    }

    #[test]
    fn only_shared_executables_count_and_each_statistic_has_its_direction() {
        let a = table(&[(1, [10.0, 8.0, 0.0]), (2, [90.0, 8.0, 0.0]), (3, [1e3; 3])]);
        let b = table(&[(1, [20.0, 4.0, 0.0]), (2, [85.0, 8.0, 2.0]), (4, [1e3; 3])]);
        let found = Comparison::of(&a, &b, 1);
        let totals = Vec::from_iter(
            found.statistics.iter().map(|it| (it.change.percent, it.helped, it.hurt)),
        );
        assert_eq!(totals, [(5.0, 1, 1), (-25.0, 0, 1), (f64::INFINITY, 0, 1)]);
        assert_eq!(found.statistics[0].worst[0].executable.pipeline, "0000000000000001");
        assert_eq!(found.only_in_a.pipelines, ["0000000000000003"]);
        assert_eq!(found.only_in_b.pipelines, ["0000000000000004"]);
        assert_eq!(found.compile_seconds, [1.0, 1.0]);
    }

    #[test]
    fn the_gate_fails_past_a_limit_on_a_lost_pipeline_and_on_nothing() {
        let (a, b) = (table(&[(1, [100.0, 8.0, 0.0])]), table(&[(1, [105.0, 16.0, 0.0])]));
        assert_eq!(failures(&a, &b, &["5%"]), [""; 0]);
        assert_eq!(failures(&a, &b, &["vgprs=5", "0"]), [""; 0]);
        assert_eq!(
            failures(&a, &b, &["4.9"]),
            ["VGPRs went from 100 to 105, which is worse by over 4.9%"]
        );
        assert_eq!(
            failures(&a, &table(&[]), &["5"]),
            ["B lacks 1 of A's pipelines", "the files have nothing to compare"]
        );
        assert_eq!(failures(&a, &table(&[]), &[]), [""; 0]);
        let mut cut_short = table(&[(1, [100.0, 8.0, 0.0])]);
        cut_short.rows.values_mut().for_each(|row| row.truncate(1));
        assert_eq!(failures(&a, &cut_short, &["5"]), ["B lacks 2 of A's values"]);
    }
}

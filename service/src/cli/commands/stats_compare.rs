//! `vkwarm stats compare`.

use std::path::PathBuf;

use vkwarm::{
    Result,
    stats::compare::{Change, Comparison, Limit, Unmatched, compare},
};
use vkwarm_store::text::count;

use crate::cli::{common::Common, exit_code::Status, terminal::table};

/// How many of the pipelines or executables that one file lacks are named.
const MAX_UNMATCHED_SHOWN: usize = 5;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The file from before the change
    a: PathBuf,
    /// The file from after it
    b: PathBuf,
    /// Fail if a statistic's total gets worse by more than this, or if B lacks anything of A
    #[arg(long, value_name = "[STATISTIC=]PERCENT")]
    max_regression: Vec<Limit>,
    /// How many of the worst executables to name for each statistic
    #[arg(long, value_name = "N", default_value_t = 1)]
    top: usize,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let comparison = compare(&arguments.a, &arguments.b, &arguments.max_regression, arguments.top)?;
    common.print(&comparison, lines);
    Ok(Status::of(comparison.holds))
}

fn lines(comparison: &Comparison) -> Vec<String> {
    let Comparison { executables, pipelines, statistics, compile_seconds: [a, b], .. } = comparison;
    let shared = format!(
        "{} of {}",
        count(*executables as u64, "executable"),
        count(*pipelines as u64, "pipeline")
    );
    let mut lines = vec![format!(
        "both files have {shared}, which took {a:.2} s to compile in A and {b:.2} s in B"
    )];
    let (changed, same): (Vec<_>, Vec<_>) =
        statistics.iter().partition(|it| it.helped + it.hurt > 0);
    let totals = changed.iter().map(|it| {
        let [a, b, change] = cells(it.change);
        [it.name.clone(), a, b, change, it.helped.to_string(), it.hurt.to_string()]
    });
    let worst = changed.iter().flat_map(|total| {
        total.worst.iter().map(|it| {
            let [a, b, change] = cells(it.change);
            [
                total.name.clone(),
                a,
                b,
                change,
                it.executable.pipeline.clone(),
                it.executable.executable.clone(),
            ]
        })
    });
    let tables = [
        table::lines(["total", "A", "B", "change", "helped", "hurt"], totals, &[1, 2, 3, 4, 5]),
        table::lines(["worst", "A", "B", "change", "pipeline", "executable"], worst, &[1, 2, 3]),
    ];
    lines.extend(
        tables
            .into_iter()
            .filter(|it| it.len() > 1)
            .flat_map(|it| [String::new()].into_iter().chain(it)),
    );
    lines.extend((!changed.is_empty()).then(String::new));
    lines.extend((!same.is_empty()).then(|| {
        format!("unchanged: {}", Vec::from_iter(same.iter().map(|it| &*it.name)).join(", "))
    }));
    lines.extend(unmatched_lines("A", &comparison.only_in_a));
    lines.extend(unmatched_lines("B", &comparison.only_in_b));
    lines.extend(comparison.failures.iter().map(|failure| format!("failed: {failure}")));
    lines
}

fn cells(Change { a, b, percent }: Change) -> [String; 3] {
    let number = |it: f64| if it.fract() == 0.0 { it.to_string() } else { format!("{it:.2}") };
    [
        number(a),
        number(b),
        if percent.is_finite() { format!("{percent:+.2}%") } else { "from zero".into() },
    ]
}

fn unmatched_lines(side: &str, unmatched: &Unmatched) -> Vec<String> {
    let executables = Vec::from_iter(
        unmatched.executables.iter().map(|it| format!("{} {}", it.pipeline, it.executable)),
    );
    let line = |(noun, names, most): (&str, &[String], usize)| {
        let more = if names.len() > most { ", and others, which --json lists" } else { "" };
        format!(
            "only in {side}, {}: {}{more}",
            count(names.len() as u64, noun),
            names[..most.min(names.len())].join(", ")
        )
    };
    let sorts: [(_, &[String], _); 3] = [
        ("pipeline", &unmatched.pipelines, MAX_UNMATCHED_SHOWN),
        ("executable", &executables, MAX_UNMATCHED_SHOWN),
        ("statistic", &unmatched.statistics, usize::MAX),
    ];
    let values = (unmatched.values > 0)
        .then(|| format!("only in {side}, {}", count(unmatched.values as u64, "value")));
    sorts.into_iter().filter(|it| !it.1.is_empty()).map(line).chain(values).collect()
}

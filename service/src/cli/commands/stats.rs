//! `vkwarm stats`.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use vkwarm::{
    Error, Result, output,
    report::{summary, words::word},
    stats::{CompileTime, NONE_FOR_SHADER_OBJECTS, Report, Request, stats},
};
use vkwarm_cache_format::Problem;
use vkwarm_store::{Context, text::count};

use super::stats_compare;
use crate::cli::{
    common::Common,
    exit_code::Status,
    flags::{DriverFlags, JobFlags},
    terminal::{print, table},
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Seeds, .foz archives, folder databases, and folders of them. With none, an app's cache
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The CSV file to write [default: standard output, unless that is a terminal]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only show where the compile time goes, which any driver can tell
    #[arg(long, conflicts_with = "output")]
    times: bool,
    /// Compile only this pipeline: its identity or the start of that, its Fossilize hash, or its debug name
    #[arg(long, value_name = "PIPELINE")]
    only: Vec<String>,
    /// How many of the slowest pipelines and shaders to name
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    driver: DriverFlags,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Compare two files of statistics, ours or Fossilize's
    Compare(stats_compare::Arguments),
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    if let Some(Command::Compare(files)) = &arguments.command {
        return match arguments.inputs.is_empty() && arguments.output.is_none() {
            true => stats_compare::run(files, common),
            false => Err(Error::Usage(
                "`stats compare` takes only two CSV files and its own flags".into(),
            )),
        };
    }
    let is_dash = arguments.output.as_deref() == Some("-".as_ref());
    if is_dash && common.json {
        return Err(Error::Usage(
            "the CSV and --json cannot both go to standard output; name a file".into(),
        ));
    }
    let path = arguments.output.as_deref().filter(|_| !is_dash);
    path.map_or(Ok(()), output::check_replaceable_by_report)?;
    let draft = path.map(output::Draft::new).transpose()?;
    let is_piped = is_dash
        || path.is_none() && !arguments.times && !common.json && !io::stdout().is_terminal();
    let request = Request {
        inputs: arguments.inputs.clone(),
        only: arguments.only.clone(),
        wants_statistics: path.is_some() || is_piped,
        top: arguments.top,
        limits: arguments.jobs.limits(),
        driver: arguments.driver.request(),
    };
    let report = stats(&request, common.caches(context), context)?;
    draft.map_or(Ok(()), |draft| draft.finish(|file| report.write_csv(file)))?;
    if is_piped {
        print::output(|| report.write_csv(io::stdout().lock()));
        lines(&report).iter().for_each(print::note);
    } else {
        let last = match path {
            Some(path) => {
                Some(format!("wrote {} to {}", count(report.rows as u64, "row"), path.display()))
            }
            None => (!arguments.times)
                .then(|| "--output FILE writes the driver's statistics as CSV".into()),
        };
        common.print(&report, |report| lines(report).into_iter().chain(last).collect());
    }
    Ok(Status::of(report.totals.is_sound() && report.totals.counts.compiled > 0))
}

fn lines(report: &Report) -> Vec<String> {
    let Report { stamp, totals, compile_time, .. } = report;
    let (counts, seconds) = (totals.counts, compile_time.micros as f64 / 1e6);
    let mut lines = vec![
        stamp.to_string(),
        format!(
            "{}, {} compiled in {seconds:.2} s of the driver's time",
            count(counts.total, "pipeline"),
            counts.compiled
        ),
    ];
    let (dead, others): (Vec<_>, Vec<_>) =
        totals.problems.iter().cloned().partition(|it| it.outcome >= Problem::Crashed);
    lines.extend(summary::problems(&others));
    lines.extend(dead.iter().map(|it| {
        format!(
            "  {} {}: {}",
            it.identity,
            word(it.outcome),
            it.reason.lines().next().unwrap_or_default()
        )
    }));
    let remarks = [
        (counts.pending - totals.other_width, "left out, because the code of a shader is missing"),
        (totals.other_width, "left out, because they need a 32-bit driver"),
        (totals.dormant, "more are dormant, and left out"),
    ];
    lines.extend(
        remarks.iter().filter(|it| it.0 > 0).map(|(number, what)| format!("  {number} {what}")),
    );
    lines.extend(report.has_shader_objects().then(|| format!("  {NONE_FOR_SHADER_OBJECTS}")));
    lines.extend(time_lines(compile_time));
    lines
}

fn time_lines(CompileTime { micros: all, pipelines, shaders }: &CompileTime) -> Vec<String> {
    let millis = |micros: u64| format!("{:.1}", micros as f64 / 1e3);
    let share = |micros: u64| format!("{:.1}%", micros as f64 * 100.0 / (*all).max(1) as f64);
    let of_pipelines = pipelines.iter().map(|it| {
        [
            millis(it.micros),
            share(it.micros),
            it.identity.to_string(),
            word(it.kind),
            it.name.clone().unwrap_or_default(),
        ]
    });
    let of_shaders = shaders.iter().map(|it| {
        let stage =
            it.stage.trim_start_matches("VK_SHADER_STAGE_").replace("_BIT", "").to_lowercase();
        [
            millis(it.micros),
            share(it.micros),
            it.shader.to_string(),
            stage,
            it.pipelines.to_string(),
            format!("{:.12}", it.slowest_pipeline.to_string()),
        ]
    });
    let tables = [
        table::lines(["ms", "share", "slowest pipelines", "kind", "name"], of_pipelines, &[0, 1]),
        table::lines(
            ["ms", "share", "slowest shaders", "stage", "pipelines", "slowest in"],
            of_shaders,
            &[0, 1, 4],
        ),
    ];
    tables.into_iter().filter(|it| it.len() > 1).flatten().collect()
}

//! `vkwarm inspect`.

use std::{
    path::PathBuf,
    time::{Duration, UNIX_EPOCH},
};

use vkwarm::{
    Result,
    inspect::{Compiled, Nearest, Report, Request, Shader, StampOutcome, inspect},
    report::words::word,
    stats,
};
use vkwarm_cache_format::Problem;
use vkwarm_recipe::readable::{Difference, Field};
use vkwarm_store::{Context, text::count};

use crate::cli::{common::Common, exit_code::Status, flags::DriverFlags};

/// How many of the fields that differ from the nearest pipeline are shown.
const MAX_DIFFERENCES_SHOWN: usize = 20;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Its identity or the start of that, its Fossilize hash, or its debug name
    pipeline: String,
    /// Seeds, .foz archives and folders to look in, in place of the apps' caches
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Also show its SPIR-V, and the driver's internal representations
    #[arg(long)]
    disassemble: bool,
    /// Do not give it to the driver, and so show no statistics
    #[arg(long)]
    no_compile: bool,
    /// Have the worker wait for a debugger to attach, and stop in it just before it compiles
    #[arg(long, conflicts_with = "no_compile")]
    wait_for_debugger: bool,
    #[command(flatten)]
    driver: DriverFlags,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let request = Request {
        pipeline: arguments.pipeline.clone(),
        inputs: arguments.inputs.clone(),
        disassemble: arguments.disassemble,
        no_compile: arguments.no_compile,
        wait_for_debugger: arguments.wait_for_debugger,
        driver: arguments.driver.request(),
    };
    let report = inspect(&request, common.caches(context), context)?;
    common.print(&report, lines);
    let problem = report.compiled.and_then(|compiled| compiled.problem);
    Ok(Status::of(problem.is_none_or(|problem| problem == Problem::Unsupported)))
}

fn lines(report: &Report) -> Vec<String> {
    let app = report.cache.as_ref().map_or(String::new(), |cache| format!(" of {}", cache.title()));
    let mut lines = vec![
        format!("{} pipeline {}{}{app}", word(report.kind), report.identity, quoted(&report.name)),
        format!(
            "  Fossilize hash {}; source: {}; {}",
            report.fossilize_hashes.join(", "),
            word(report.source),
            count(report.uses, "use")
        ),
    ];
    lines.extend(report.first_missed.map(|ended| {
        let time = humantime::format_rfc3339_seconds(
            UNIX_EPOCH + Duration::from_secs(ended.min(u32::MAX.into())),
        );
        format!("  it missed as never seen before, in the launch that ended at {time}")
    }));
    lines.extend(report.nearest.iter().flat_map(nearest_lines));
    let mut section = |title: &str, body: Vec<String>| {
        lines.extend((!body.is_empty()).then(|| format!("{title}:")));
        lines.extend(body.iter().map(|line| format!("  {line}")));
    };
    section("shaders", report.shaders.iter().map(shader_line).collect());
    section("libraries", report.libraries.iter().map(ToString::to_string).collect());
    section("state, without the members that are zero", state_lines(&report.state));
    section("stored outcomes", report.outcomes.iter().map(outcome_line).collect());
    lines.extend(report.compiled.iter().flat_map(compiled_lines));
    for Shader { stage, shader, spirv, .. } in &report.shaders {
        lines.extend(
            spirv.iter().flat_map(|text| listing(&format!("SPIR-V of {stage} {shader}"), text)),
        );
    }
    for executable in report.compiled.iter().flat_map(|it| &it.executables) {
        lines.extend(
            executable
                .representations
                .iter()
                .flat_map(|(name, text)| listing(&format!("{}: {name}", executable.name), text)),
        );
    }
    lines.extend_from_slice(&report.notes);
    lines
}

fn quoted(name: &Option<String>) -> String {
    name.as_ref().map_or(String::new(), |name| format!(" \"{name}\""))
}

fn nearest_lines(
    Nearest { identity, name, was_known_before, differences }: &Nearest,
) -> Vec<String> {
    let which = if *was_known_before { "that was known before" } else { "that is known" };
    let fields = count(differences.len() as u64, "field");
    let mut lines = vec![format!(
        "the nearest pipeline {which} is {identity}{}, and differs in {fields}:",
        quoted(name)
    )];
    lines.extend(differences.iter().take(MAX_DIFFERENCES_SHOWN).map(
        |Difference { field, this, other }| {
            let [this, other] = [this, other].map(|it| it.as_deref().unwrap_or("absent"));
            format!("  {field}: {this} here, {other} there")
        },
    ));
    lines.extend(
        (differences.len() > MAX_DIFFERENCES_SHOWN)
            .then(|| "  and others, which --json lists".into()),
    );
    lines
}

fn shader_line(Shader { shader, stage, entry_point, bytes, warning, .. }: &Shader) -> String {
    let size = bytes.map_or("its code is missing".into(), |bytes| count(bytes as u64, "byte"));
    let warning =
        warning.as_ref().map_or(String::new(), |it| format!("; the validator says: {it}"));
    format!("{stage} {shader}, entry point \"{entry_point}\", {size}{warning}")
}

/// A line for each struct.
fn state_lines(state: &[Field]) -> Vec<String> {
    let shown = Vec::from_iter(state.iter().filter(|field| field.value != "0"));
    let line = |fields: &[&Field]| {
        let members = Vec::from_iter(fields.iter().map(|it| {
            if it.value == Field::PRESENT {
                it.name.clone()
            } else {
                format!("{}={}", it.name, it.value)
            }
        }));
        format!("{}: {}", fields[0].owner, members.join(" ")).trim_start_matches(": ").into()
    };
    shown.chunk_by(|a, b| a.owner == b.owner).map(line).collect()
}

fn outcome_line(StampOutcome { stamp, outcome, reason }: &StampOutcome) -> String {
    format!("{outcome} on {stamp}{}", reason.as_ref().map_or(String::new(), |it| format!(": {it}")))
}

fn compiled_lines(compiled: &Compiled) -> Vec<String> {
    let Compiled { stamp, micros, problem, reason, executables } = compiled;
    let mut lines = vec![match problem {
        Some(problem) => format!("{} just now on {stamp}:", word(problem)),
        None => {
            format!("compiled just now in {:.1} ms, on {stamp}", micros.unwrap_or(0) as f64 / 1e3)
        }
    }];
    lines.extend(reason.iter().flat_map(|it| it.lines()).map(|line| format!("  {line}")));
    for executable in executables {
        lines.push(format!("  {}, in subgroups of {}:", executable.name, executable.subgroup_size));
        lines.extend(
            executable
                .statistics
                .iter()
                .map(|(name, value)| format!("    {name}: {}", stats::cell(name, *value))),
        );
    }
    lines
}

/// `text` under a title. Its tabs become spaces, because no control character is printed as it is.
fn listing(title: &str, text: &str) -> Vec<String> {
    [String::new(), format!("== {title} ==")]
        .into_iter()
        .chain(text.lines().map(|line| line.replace('\t', "    ")))
        .collect()
}

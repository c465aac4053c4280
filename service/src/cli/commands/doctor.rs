//! `vkwarm doctor`.

use vkwarm::{
    Result,
    doctor::{Bits32Report, GpuReport, Report, examine, export_target},
};
use vkwarm_cache_format::Backend;
use vkwarm_coordinator::error::HOW_TO_GET_32_BIT_PARTS;
use vkwarm_store::Context;

use crate::cli::{common::Common, exit_code::Status, flags::DriverFlags};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Print the driver in use as a target, to append to a targets file [default: the GPU's name]
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    export_target: Option<String>,
    #[command(flatten)]
    driver: DriverFlags,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let driver = arguments.driver.request();
    match &arguments.export_target {
        Some(name) => common.print(&export_target(name, &driver, context)?, |export| {
            export.toml.lines().map(String::from).collect()
        }),
        None => common.print(&examine(&driver, context)?, lines),
    }
    Ok(Status::Done)
}

fn lines(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for GpuReport { index, gpu, chosen, best_backend, error } in &report.gpus {
        let in_use = if *chosen { " (in use)" } else { "" };
        lines.push(format!("GPU {index}{in_use}: {}, {}, UUID {}", gpu.name, gpu.driver, gpu.uuid));
        lines.extend(best_backend.map(|it| format!("  {} back end: {}", it.name(), ability(it))));
        lines.extend(error.iter().map(|error| format!("  not usable: {error}")));
    }
    lines.push(format!("stamp: {}", report.chosen.stamp));
    lines.push(match &report.sandbox.gaps[..] {
        [] => format!("sandbox: whole ({})", report.sandbox.mechanisms),
        gaps => format!("sandbox: partial: {}", gaps.join("; ")),
    });
    lines.extend(
        report.sandbox.weaker_than_linux.iter().map(|it| format!("  unlike on Linux, {it}")),
    );
    lines.push(format!(
        "layer: {}",
        report.layer.as_ref().map_or_else(ToString::to_string, |path| path.display().to_string())
    ));
    lines.extend(bits32_lines(&report.i686));
    lines.push(format!(
        "caches: {}",
        report.home.as_deref().unwrap_or("nowhere; set HOME or VKWARM_HOME")
    ));
    lines.push(format!("jobs: {} by default", report.jobs));
    lines
}

fn ability(backend: Backend) -> &'static str {
    match backend {
        Backend::Binary => "stores and serves the driver's pipeline binaries",
        Backend::PipelineCache => "stores and serves VkPipelineCache data",
        Backend::DriverCache => "can only warm the driver's own disk cache; nothing is served",
    }
}

fn bits32_lines(report: &Bits32Report) -> Vec<String> {
    let Some(layer) = &report.layer else {
        return vec![format!("32-bit programs: no layer. {HOW_TO_GET_32_BIT_PARTS}")];
    };
    let mut lines = vec![format!("32-bit programs: layer {layer}")];
    lines.extend(report.stamp.iter().map(|stamp| format!("  {stamp}")));
    lines.extend(report.sandbox_gaps.iter().map(|gaps| match &gaps[..] {
        [] => "  sandbox: whole".into(),
        gaps => format!("  sandbox: partial: {}", gaps.join("; ")),
    }));
    lines.extend(report.error.iter().map(|error| format!("  not warmed: {error}")));
    lines
}

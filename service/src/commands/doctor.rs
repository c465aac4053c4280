//! `vkwarm doctor`.

use serde::Serialize;
use vkwarm_cache_format::Backend;
use vkwarm_protocol::worker::Gpu;

use crate::{
    cli::{Common, DriverFlags},
    control::Control,
    driver::{Choice, Driver},
    error::{Error, Result, Status},
    home::Home,
    launch::layer,
    report::{narrow, summary::StampView},
    resources::{self, Share},
    targets::export,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Print the driver in use as a target, to append to a targets file [default: the GPU's name]
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    export_target: Option<String>,
    #[command(flatten)]
    driver: DriverFlags,
}

#[derive(Serialize)]
struct Export {
    target: String,
    #[serde(flatten)]
    stamp: StampView,
    toml: String,
}

#[derive(Serialize)]
struct Report {
    /// The GPU that other commands would use.
    #[serde(flatten)]
    chosen: StampView,
    gpus: Vec<GpuReport>,
    sandbox: Sandbox,
    layer: Option<String>,
    i686: narrow::Report,
    home: Option<String>,
    jobs: usize,
}

#[derive(Serialize)]
struct GpuReport {
    index: usize,
    #[serde(flatten)]
    gpu: Gpu,
    chosen: bool,
    /// Its best back end. A worker is asked for each GPU, since only a device can tell.
    best_backend: Option<Backend>,
    error: Option<String>,
}

#[derive(Serialize)]
struct Sandbox {
    whole: bool,
    gaps: Vec<String>,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let control = Control::new(None);
    let driver = Driver::probe(arguments.driver.choice()?, &control)?;
    if let Some(name) = &arguments.export_target {
        let target = if name.is_empty() { export::name(&driver) } else { name.clone() };
        let lines = export::lines(&target, &driver);
        let (stamp, toml) = (driver.known_stamp().into(), lines.join("\n") + "\n");
        common.print(&Export { target, stamp, toml }, |_| lines);
        return Ok(Status::Done);
    }
    let examine = |(index, gpu): (usize, &Gpu)| {
        let chosen = index == driver.found().chosen as usize;
        let backend = match chosen && driver.choice.backend.is_none() {
            true => Ok(driver.stamp().backend),
            false => {
                let device = Some(index.to_string());
                let choice =
                    Choice { device, backend: None, target: None, ..driver.choice.clone() };
                Driver::probe(choice, &control).map(|other| other.stamp().backend)
            }
        };
        let error = backend.as_ref().err().map(Error::to_string);
        GpuReport { index, gpu: gpu.clone(), chosen, best_backend: backend.ok(), error }
    };
    let gaps = driver.found().sandbox_gaps.clone();
    let report = Report {
        chosen: driver.known_stamp().into(),
        gpus: driver.found().gpus.iter().enumerate().map(examine).collect(),
        sandbox: Sandbox { whole: gaps.is_empty(), gaps },
        layer: layer::library().ok().map(|path| path.display().to_string()),
        i686: narrow::Report::of(&driver, &control),
        home: Home::find().ok().map(|home| home.apps().display().to_string()),
        jobs: resources::default_jobs(Share::Half),
    };
    common.print(&report, lines);
    Ok(Status::Done)
}

fn lines(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for GpuReport { index, gpu, chosen, best_backend, error } in &report.gpus {
        let mark = if *chosen { " (in use)" } else { "" };
        lines.push(format!("GPU {index}{mark}: {}, {}, UUID {}", gpu.name, gpu.driver, gpu.uuid));
        lines.extend(best_backend.map(|it| format!("  {} back end: {}", it.name(), ability(it))));
        lines.extend(error.iter().map(|error| format!("  not usable: {error}")));
    }
    lines.push(format!("stamp: {}", report.chosen.stamp));
    lines.push(match &report.sandbox.gaps[..] {
        [] => "sandbox: whole (Landlock and seccomp)".into(),
        gaps => format!("sandbox: partial: {}", gaps.join("; ")),
    });
    lines.push(format!("layer: {}", report.layer.clone().unwrap_or(layer::Missing.to_string())));
    lines.extend(report.i686.lines());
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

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
    report::summary::StampView,
    resources::{self, Share},
};

#[derive(Serialize)]
struct Report {
    /// The GPU that other commands would use.
    #[serde(flatten)]
    chosen: StampView,
    gpus: Vec<GpuReport>,
    sandbox: Sandbox,
    layer: Option<String>,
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

pub fn run(flags: &DriverFlags, common: &Common) -> Result<Status> {
    let control = Control::new(None);
    let driver = Driver::probe(flags.choice(), &control)?;
    let examine = |(index, gpu): (usize, &Gpu)| {
        let chosen = index == driver.found().chosen as usize;
        let backend = match chosen && flags.backend.is_none() {
            true => Ok(driver.stamp().backend),
            false => {
                let choice =
                    Choice { device: Some(index.to_string()), backend: None, ..flags.choice() };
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

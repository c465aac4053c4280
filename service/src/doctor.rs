//! What this machine's drivers, sandbox and layer can do.

use std::path::PathBuf;

use serde::Serialize;
use vkwarm_cache_format::Backend;
use vkwarm_coordinator::{
    driver::{Choice, Driver, DriverRequest, as_target},
    resources::{self, Share},
};
use vkwarm_platform::child::SandboxedChild;
use vkwarm_protocol::worker::Gpu;
use vkwarm_store::Context;

use crate::{error::Result, launch::layer_setup, report::StampView};

#[derive(Serialize)]
pub struct Export {
    pub target: String,
    #[serde(flatten)]
    pub stamp: StampView,
    pub toml: String,
}

#[derive(Serialize)]
pub struct Report {
    /// The GPU that other commands would use.
    #[serde(flatten)]
    pub chosen: StampView,
    pub gpus: Vec<GpuReport>,
    pub sandbox: Sandbox,
    #[serde(serialize_with = "path_or_null")]
    pub layer: Result<PathBuf, layer_setup::Missing>,
    pub i686: Bits32Report,
    pub home: Option<String>,
    pub jobs: usize,
}

#[derive(Serialize)]
pub struct GpuReport {
    pub index: usize,
    #[serde(flatten)]
    pub gpu: Gpu,
    pub chosen: bool,
    /// The GPU's best back end. A worker is started for each GPU, since finding that needs a
    /// device.
    pub best_backend: Option<Backend>,
    pub error: Option<String>,
}

#[derive(Serialize)]
pub struct Sandbox {
    pub whole: bool,
    pub gaps: Vec<String>,
    /// What a whole sandbox consists of on this system.
    pub mechanisms: &'static str,
    /// What even a whole sandbox allows here, and forbids on Linux.
    pub weaker_than_linux: &'static [&'static str],
}

/// The `i686` part of `doctor`'s report.
#[derive(Serialize)]
pub struct Bits32Report {
    pub layer: Option<String>,
    /// What the 32-bit worker finds for the GPU in use.
    #[serde(flatten)]
    pub stamp: Option<StampView>,
    pub sandbox_gaps: Option<Vec<String>>,
    /// Why nothing can be compiled for 32-bit programs.
    pub error: Option<String>,
}

fn path_or_null<S: serde::Serializer, E>(
    path: &Result<PathBuf, E>,
    to: S,
) -> Result<S::Ok, S::Error> {
    path.as_ref().ok().map(|path| path.display().to_string()).serialize(to)
}

fn probe(request: &DriverRequest, context: &Context) -> Result<Driver> {
    context.control.catch_signals();
    Ok(Driver::probe(request.choice(context)?, &context.control)?)
}

/// The driver in use as a target called `name`, or after its GPU if that is empty.
pub fn export_target(name: &str, request: &DriverRequest, context: &Context) -> Result<Export> {
    let driver = probe(request, context)?;
    let target = if name.is_empty() { as_target::name(&driver) } else { name.into() };
    let toml = as_target::lines(&target, &driver).join("\n") + "\n";
    Ok(Export { target, stamp: driver.known_stamp().into(), toml })
}

/// Asks a worker about each GPU, and a 32-bit worker about the one in use.
pub fn examine(request: &DriverRequest, context: &Context) -> Result<Report> {
    let (driver, control) = (probe(request, context)?, &context.control);
    let examine = |(index, gpu): (usize, &Gpu)| {
        let chosen = index == driver.found().chosen as usize;
        let backend = match chosen && driver.choice.backend.is_none() {
            true => Ok(driver.stamp().backend),
            false => {
                let device = Some(index.to_string());
                let choice =
                    Choice { device, backend: None, target: None, ..driver.choice.clone() };
                Driver::probe(choice, control).map(|other| other.stamp().backend)
            }
        };
        let error = backend.as_ref().err().map(ToString::to_string);
        GpuReport { index, gpu: gpu.clone(), chosen, best_backend: backend.ok(), error }
    };
    let gaps = driver.found().sandbox_gaps.clone();
    Ok(Report {
        chosen: driver.known_stamp().into(),
        gpus: driver.found().gpus.iter().enumerate().map(examine).collect(),
        sandbox: Sandbox {
            whole: gaps.is_empty(),
            gaps,
            mechanisms: SandboxedChild::MECHANISMS,
            weaker_than_linux: SandboxedChild::WEAKER_THAN_LINUX,
        },
        layer: layer_setup::library(&context.startup),
        i686: examine_bits32(&driver, context),
        home: context.home.as_ref().map(|home| home.apps().display().to_string()),
        jobs: resources::default_jobs(Share::Half),
    })
}

fn examine_bits32(driver: &Driver, context: &Context) -> Bits32Report {
    let found = driver.probe_bits32(&context.control);
    Bits32Report {
        layer: layer_setup::bits32_library(&context.startup).map(|path| path.display().to_string()),
        stamp: found.as_ref().ok().map(|driver| driver.known_stamp().into()),
        sandbox_gaps: found.as_ref().ok().map(|driver| driver.found().sandbox_gaps.clone()),
        error: found.err().map(|error| error.to_string()),
    }
}

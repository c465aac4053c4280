//! The flags that several commands share.

use std::{
    ffi::{OsStr, OsString},
    num::NonZeroU16,
    path::PathBuf,
    time::Duration,
};

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use vkwarm_cache_format::Backend;
use vkwarm_coordinator::{driver::DriverRequest, options::ResourceLimits, shards::Shard};
use vkwarm_store::{import::Extras, units};

/// Which driver to use, and what to expect of it.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Driver options")]
pub struct DriverFlags {
    /// Use this driver and GPU of the targets file, in place of the machine's own
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    /// The targets file [env: VKWARM_TARGETS] [default: targets.toml, here or beside config.toml]
    #[arg(long, value_name = "FILE")]
    pub targets: Option<PathBuf>,
    /// The GPU to use [default: the most capable]
    #[arg(long, value_name = "NAME|INDEX|UUID")]
    pub device: Option<String>,
    /// How to keep results [default: the best that the driver offers]
    #[arg(long, value_name = "NAME", value_parser = backend())]
    pub backend: Option<Backend>,
    /// How long one pipeline, or a worker's start or end, may take [default: 180]
    #[arg(long, value_name = "SECONDS", value_parser = units::positive_seconds)]
    pub stall_timeout: Option<Duration>,
    /// Fail if the kernel cannot sandbox the workers
    #[arg(long)]
    pub require_sandbox: bool,
}

impl DriverFlags {
    pub fn request(&self) -> DriverRequest {
        let Self { target, targets, device, backend, stall_timeout, require_sandbox } =
            self.clone();
        DriverRequest {
            target,
            targets_file: targets,
            device,
            backend,
            stall_timeout,
            require_sandbox,
        }
    }
}

/// How much of the machine the workers take.
#[derive(Clone, Debug, Default, Args)]
pub struct JobFlags {
    /// Compile threads in all [default: half the CPUs, as free memory allows]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroU16>,
    /// The most memory for all workers together, such as 2GiB [default: half the machine's]
    #[arg(long, value_name = "SIZE", value_parser = units::positive_bytes)]
    pub memory_limit: Option<u64>,
}

impl JobFlags {
    pub fn limits(&self) -> ResourceLimits {
        ResourceLimits { jobs: self.jobs, memory: self.memory_limit }
    }
}

/// What to add to a cache beyond its inputs.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ExtraFlags {
    /// Look for shaders in this folder of the program's files
    #[arg(long = "scan", value_name = "DIR")]
    pub scans: Vec<PathBuf>,
    /// Also compile pipelines that were never recorded, derived from those that were
    #[arg(long)]
    pub full: bool,
    /// The most pipelines that --full derives
    #[arg(long, value_name = "N", default_value_t = vkwarm_predict::derive::Options::default().limit)]
    pub max_derived: usize,
    /// The program's version [default: what it tells Vulkan]
    #[arg(long, value_name = "VERSION")]
    pub app_version: Option<String>,
}

impl ExtraFlags {
    pub fn extras(&self) -> Extras {
        let Self { scans, full, max_derived, app_version } = self.clone();
        Extras { scans, derive: full.then_some(max_derived), app_version }
    }
}

/// Reads the value of `--shard`, which can stand for a job scheduler's variables.
pub fn shard(text: &str) -> Result<Shard, String> {
    Shard::parse(text, &|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}

fn backend() -> impl TypedValueParser<Value = Backend> {
    PossibleValuesParser::new(Backend::ALL.map(Backend::name)).map(|name| {
        Backend::ALL.into_iter().find(|it| it.name() == name).expect("the name is a possible one")
    })
}

/// The argument `--name=value`, for another process of vkwarm.
pub fn flag(name: &str, value: &dyn AsRef<OsStr>) -> OsString {
    let mut flag = OsString::from(format!("--{name}="));
    flag.push(value);
    flag
}

/// The driver that the daemon compiles with, where that is not the machine's own.
#[derive(Clone, Debug, Default, Args)]
pub struct TargetFlags {
    /// Have the daemon compile with this driver and GPU of the targets file
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    /// The targets file [env: VKWARM_TARGETS] [default: targets.toml beside config.toml]
    #[arg(long, value_name = "FILE", requires = "target")]
    pub targets: Option<PathBuf>,
}

impl TargetFlags {
    /// The same flags for another process, which may have another working folder.
    pub fn arguments(&self) -> Vec<OsString> {
        let file = self.targets.iter().filter_map(|file| std::path::absolute(file).ok());
        self.target
            .iter()
            .map(|name| flag("target", name))
            .chain(file.map(|it| flag("targets", &it)))
            .collect()
    }
}

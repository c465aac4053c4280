//! The flags of the commands that start workers.

use std::{num::NonZeroU16, path::PathBuf, time::Duration};

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use vkwarm_cache_format::Backend;
use vkwarm_protocol::worker::Priority;

use super::Common;
use crate::{
    config,
    driver::Choice,
    engine::{Options, plan::Focus, triage::Retry},
    error::{Error, Result},
    resources::{self, Share},
    targets::{self, Target},
    units,
    workers::{Width, environment},
};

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
    /// The target that `--target` names.
    pub fn target(&self) -> Result<Option<Target>> {
        match (&self.target, self.targets.as_deref()) {
            (Some(name), file) => targets::one(file, name).map(Some),
            (None, Some(_)) => Err(Error::Usage("say which of --targets with --target".into())),
            (None, None) => Ok(None),
        }
    }

    /// The driver that the flags ask for.
    pub fn choice(&self) -> Result<Choice> {
        Ok(self.choice_for(self.target()?))
    }

    /// The driver of `target`, or the machine's own. A flag outranks what a target says.
    pub fn choice_for(&self, target: Option<Target>) -> Choice {
        Choice {
            device: self.device.clone().or_else(|| target.as_ref()?.device.clone()),
            width: Width::Own,
            backend: self.backend.or_else(|| target.as_ref()?.backend),
            environment: match &target {
                Some(target) => environment::of_target(&target.variables),
                None => environment::inherited(),
            },
            target,
            require_sandbox: self.require_sandbox,
            stall_timeout: self.stall_timeout.unwrap_or(config::get().stall_timeout),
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
    /// The options of an ordinary run, on `share` of the machine unless the flags say otherwise.
    pub fn options(&self, common: &Common, share: Share) -> Options {
        Options {
            jobs: self
                .jobs
                .or(config::get().jobs)
                .map_or_else(|| resources::default_jobs(share), |jobs| jobs.get().into()),
            memory_limit: self
                .memory_limit
                .or(config::get().memory_limit)
                .unwrap_or_else(resources::default_memory_limit),
            priority: Priority::Low,
            strict: false,
            retry: Retry::Harmless,
            progress: common.progress,
            is_order_free: false,
            focus: Focus::default(),
            derived: false,
            shard: None,
        }
    }
}

fn backend() -> impl TypedValueParser<Value = Backend> {
    PossibleValuesParser::new(Backend::ALL.map(Backend::name)).map(|name| {
        Backend::ALL.into_iter().find(|it| it.name() == name).expect("the name is a possible one")
    })
}

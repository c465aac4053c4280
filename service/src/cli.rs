//! The command line: the list of commands, and the flags that several of them share.

use std::{num::NonZeroU16, path::PathBuf, time::Duration};

use clap::{
    Args, Parser, Subcommand,
    builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser},
};
use vkwarm_cache_format::{Backend, Snapshot};
use vkwarm_protocol::worker::Priority;

use crate::{
    commands::{
        check, compact, companion, forget, plan, precompile, repro, run, seed, verify, warm_up,
    },
    config,
    driver::Choice,
    engine::{Options, plan::Focus, triage::Retry},
    error::{Error, Result},
    home::{Cache, DEFAULT_APP, Home},
    report::{progress, say},
    resources::{self, Share},
    targets::{self, Target},
    workers::{Width, environment},
};

/// Compiles a program's Vulkan pipelines ahead of time, and hands them back to it.
#[derive(Debug, Parser)]
#[command(name = "vkwarm", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run a program: record its pipelines, warm up beside it, and serve it the results
    Run(run::Arguments),
    /// Import archives, then compile what this driver lacks
    Precompile(precompile::Arguments),
    /// Show what is stored and how warm it is
    Status,
    /// Show what this machine's drivers, sandbox and layer can do
    Doctor(crate::commands::doctor::Arguments),
    /// Check every record, and load every result with the driver's own cache off
    Verify(verify::Arguments),
    /// Drop stale and unreferenced results
    Compact(compact::Arguments),
    /// Export, merge and show seeds: recordings that other machines can start from
    #[command(subcommand)]
    Seed(seed::Command),
    /// Add the shaders found in a program's files to its cache
    Scan {
        /// The folder of the program's files
        dir: PathBuf,
    },
    /// Publish one driver's results as a signed bundle
    Push(crate::commands::push::Arguments),
    /// Fetch the bundle for this machine, or else the seed
    Pull(crate::commands::pull::Arguments),
    /// Make a key to sign bundles with, and say whose are trusted
    #[command(subcommand)]
    Key(crate::commands::key::Command),
    /// Give an app a URL that `run` and the daemon pull from
    #[command(subcommand)]
    Remote(crate::commands::remote::Command),
    /// Say what `precompile` would do, and change nothing
    Plan(plan::Arguments),
    /// Join caches, such as the shards of a build, and say which shards are missing
    Merge(crate::commands::merge::Arguments),
    /// Hold the report of a launch to a budget
    Check(check::Arguments),
    /// Share the machine among warm-ups, and warm programs again after a driver update
    Daemon(crate::commands::daemon::Arguments),
    /// Write one pipeline as a small .foz, for a driver's bug report
    Repro(repro::Arguments),
    /// Drop an app, or its old recordings
    Forget(forget::Arguments),
    /// Hold the running warm-ups
    Pause,
    /// Let the paused warm-ups go on
    Resume,
    /// Print the script that completes vkwarm's commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    #[command(hide = true)]
    ManPages { folder: PathBuf },
    #[command(hide = true)]
    CatchUp(crate::commands::catch_up::Arguments),
    #[command(hide = true)]
    WarmUp(warm_up::Arguments),
    #[command(hide = true, name = vkwarm_protocol::companion::COMMAND)]
    Companion(companion::Arguments),
}

/// The flags that every command takes.
#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The program whose cache to use [env: VKWARM_APP]
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub app: Option<String>,
    /// The cache file to use, in place of a program's own
    #[arg(long, global = true, value_name = "FILE")]
    pub cache: Option<PathBuf>,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// How to show progress on standard error
    #[arg(long, global = true, value_name = "STYLE", value_enum, default_value_t)]
    pub progress: progress::Style,
}

impl Common {
    /// The cache that a flag names.
    pub fn flagged(&self) -> Result<Option<Cache>> {
        Ok(match (&self.cache, &self.app) {
            (Some(path), app) => Some(Cache { app: app.clone(), ..Cache::at(path) }),
            (None, Some(app)) => Some(Home::find()?.cache_of(app)),
            (None, None) => None,
        })
    }

    /// The cache that a flag or `VKWARM_APP` names.
    pub fn named(&self) -> Result<Option<Cache>> {
        match std::env::var("VKWARM_APP") {
            Ok(app) if self.app.is_none() && self.cache.is_none() && !app.is_empty() => {
                Ok(Some(Home::find()?.cache_of(&app)))
            }
            _ => self.flagged(),
        }
    }

    /// The cache to add to: the one named, else the default. It is missing, or else usable.
    pub fn destination(&self) -> Result<Cache> {
        match self.named()? {
            Some(cache) => cache.checked(),
            None => Home::find()?.cache_of(DEFAULT_APP).checked(),
        }
    }

    /// The caches to work on: the one named, else every app's. Each exists and is usable.
    pub fn existing(&self) -> Result<Vec<Cache>> {
        let open = |cache: &Cache| {
            if !cache.path.exists() {
                cache.merge_leftovers();
            }
            Snapshot::open(&cache.path).map(drop).map_err(Error::BadCache)
        };
        let Some(cache) = self.named()? else {
            let home = Home::find()?;
            let mut caches = home.caches().map_err(Error::file("list", home.apps()))?;
            caches.retain(|cache| open(cache).inspect_err(|error| say::warning(error)).is_ok());
            return Ok(caches);
        };
        if let (Some(app), None, false) = (&cache.app, &self.cache, cache.has_anything()) {
            return Err(Error::Usage(format!(
                "no app is called {app:?}; `vkwarm status` lists them"
            )));
        }
        open(&cache).map(|()| vec![cache])
    }

    /// As [`existing`](Self::existing), for a command that makes no sense without a cache.
    pub fn some_existing(&self) -> Result<Vec<Cache>> {
        let advice = "there is no cache yet: start with `vkwarm run -- PROGRAM` or `vkwarm precompile ARCHIVE`";
        Some(self.existing()?)
            .filter(|caches| !caches.is_empty())
            .ok_or(Error::Usage(advice.into()))
    }

    /// The one cache to work on: the one named, else the only one there is.
    pub fn only_existing(&self) -> Result<Cache> {
        let several = |caches: Vec<Cache>| {
            let names: Vec<_> = caches.iter().map(Cache::title).collect();
            Error::Usage(format!("say which app with --app: {}", names.join(", ")))
        };
        <[Cache; 1]>::try_from(self.some_existing()?).map(|[cache]| cache).map_err(several)
    }

    /// Prints a command's result: `value` with `--json`, else what `lines` makes of it.
    pub fn print<T: serde::Serialize>(&self, value: &T, lines: impl FnOnce(&T) -> Vec<String>) {
        match self.json {
            true => say::json(value),
            false => lines(value).iter().for_each(say::result),
        }
    }
}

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
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds)]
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
    #[arg(long, value_name = "SIZE", value_parser = config::positive_bytes)]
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

/// Reads a number of seconds, which may have a fraction.
pub fn seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    let number = text.parse::<f64>().ok().filter(|number| (0.0..=YEAR).contains(number));
    number
        .map(Duration::from_secs_f64)
        .ok_or("expected seconds, such as 90 or 0.5, up to a year".into())
}

/// Reads a number of seconds that is more than 0.
pub fn positive_seconds(text: &str) -> Result<Duration, String> {
    Some(seconds(text)?).filter(|time| !time.is_zero()).ok_or("it must be more than 0".into())
}

/// Reads a number of milliseconds, which may have a fraction.
pub fn milliseconds(text: &str) -> Result<f64, String> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
    number.ok_or("expected milliseconds, such as 20 or 16.7".into())
}

//! Which driver and GPU to use, and how a worker reaches them.

use std::{path::PathBuf, time::Duration};

use vkwarm_cache_format::{Backend, Stamp};
use vkwarm_protocol::worker::{Priority, Start, Task};
use vkwarm_recipe::{Hash, Profile};
use vkwarm_store::Context;

use crate::{
    error::{Error, Result},
    targets::{self, Target},
    workers::{
        Width,
        environment::{self, DiskCache, Environment},
    },
};

/// The user's flags that select a driver. The default selects the machine's best GPU.
#[derive(Clone, Debug, Default)]
pub struct DriverRequest {
    /// The name of a target.
    pub target: Option<String>,
    /// The targets file, if it is not the default one.
    pub targets_file: Option<PathBuf>,
    /// Part of a GPU's name, its index or its UUID.
    pub device: Option<String>,
    /// The back end to use in place of the driver's best.
    pub backend: Option<Backend>,
    /// The stall timeout to use in place of the configuration's.
    pub stall_timeout: Option<Duration>,
    /// Whether workers refuse to work without a whole sandbox.
    pub require_sandbox: bool,
}

impl DriverRequest {
    /// The choice of driver that this request makes. Reads the targets file if the request names a
    /// target.
    pub fn choice(&self, context: &Context) -> Result<Choice> {
        self.backend.map_or(Ok(()), check_available)?;
        let target = match (&self.target, self.targets_file.as_deref()) {
            (Some(name), file) => Some(targets::one(file, name, context)?),
            (None, Some(_)) => {
                return Err(Error::Usage("say which of --targets with --target".into()));
            }
            (None, None) => None,
        };
        Ok(self.choice_for(target, context))
    }

    /// The choice of `target`'s driver, or of the machine's own. The request's device and back end
    /// override the target's.
    pub fn choice_for(&self, target: Option<Target>, context: &Context) -> Choice {
        Choice {
            device: self.device.clone().or_else(|| target.as_ref()?.device.clone()),
            width: Width::Own,
            backend: self.backend.or_else(|| target.as_ref()?.backend),
            environment: match &target {
                Some(target) => environment::of_target(&target.variables, &context.startup),
                None => environment::inherited(&context.startup),
            },
            target,
            vkwarm: context.startup.executable.clone(),
            require_sandbox: self.require_sandbox,
            stall_timeout: self.stall_timeout.unwrap_or(context.config.stall_timeout),
        }
    }
}

/// Fails if workers cannot compile for `backend` on this system. Windows' drivers keep a cache for each
/// executable, in a folder that a worker cannot write to.
pub(crate) fn check_available(backend: Backend) -> Result<()> {
    match cfg!(windows) && backend == Backend::DriverCache {
        true => Err(Error::Usage("the driver-cache back end is not available on Windows".into())),
        false => Ok(()),
    }
}

/// Which driver and GPU to use, and how to reach them.
#[derive(Clone, Debug)]
pub struct Choice {
    /// Part of a GPU's name, its index or its UUID.
    pub device: Option<String>,
    /// Which build of the worker, and so of the driver.
    pub width: Width,
    /// The back end to use in place of the driver's best.
    pub backend: Option<Backend>,
    /// The variables that select and configure the driver.
    pub environment: Environment,
    /// The target that this choice was made from, if any. The driver must have its stamp.
    pub target: Option<Target>,
    /// The `vkwarm` executable, beside which the workers are installed.
    pub vkwarm: PathBuf,
    /// Whether workers refuse to work without a whole sandbox.
    pub require_sandbox: bool,
    /// How long a worker's start, its end or one item may take.
    pub stall_timeout: Duration,
}

impl Choice {
    /// The start message of a worker for `task` on this driver, with one thread and the default
    /// profile.
    pub fn start(&self, task: Task) -> Start {
        Start {
            task,
            device: self.device.clone(),
            backend: self.backend,
            profile: Profile::default(),
            threads: 1,
            priority: Priority::Normal,
            strict: false,
            require_sandbox: self.require_sandbox,
            writable: Vec::new(),
        }
    }

    /// The environment of a worker for `profile`.
    pub fn environment_for(&self, profile: &Profile, disk_cache: DiskCache) -> Environment {
        let mut caller = self.environment.clone();
        // A target's options are a part of the driver that it describes.
        if self.target.is_none() {
            environment::drop_options_unless_inferred(&mut caller, profile);
        }
        environment::for_worker(&caller, profile, disk_cache)
    }

    /// The path of the worker executable for this choice's width.
    pub fn worker(&self) -> PathBuf {
        self.width.worker(&self.vkwarm)
    }

    /// Fails if the choice has a target that requires another stamp than `found`.
    pub(super) fn check_stamp(&self, found: &Stamp) -> Result<()> {
        self.target.as_ref().map_or(Ok(()), |target| target.check_stamp(found))
    }

    /// The key under which the ledger remembers the driver that this choice led to.
    pub(super) fn memo_key(&self) -> String {
        let chosen =
            (&self.device, self.width, self.backend, &self.environment, self.require_sandbox);
        format!("driver/{}", Hash::of_value(&chosen))
    }
}

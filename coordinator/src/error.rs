//! Why a run could not start, or could not go on.

use std::{io, path::PathBuf};

use vkwarm_protocol::worker::{Refusal, VERSION};
use vkwarm_store::user_file::ConfigError;

/// The result of a step of a run.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How many workers in a row may fail to start before the search for a driver is given up.
pub(crate) const MAX_PROBES: usize = 3;
const WHAT_TO_INSTALL: &str = match cfg!(windows) {
    true => "Install your GPU's driver, which brings the Vulkan loader",
    false => {
        "Install the Vulkan loader and your GPU's driver: libvulkan1 and \
    mesa-vulkan-drivers on Debian and Ubuntu, vulkan-loader and mesa-vulkan-drivers on Fedora, \
    vulkan-radeon or vulkan-intel on Arch, or NVIDIA's own driver"
    }
};
/// How to get the layer and the worker for 32-bit programs.
pub const HOW_TO_GET_32_BIT_PARTS: &str = match cfg!(windows) {
    true => "vkwarm for Windows has no 32-bit parts",
    false => {
        "Install a package of vkwarm that has the 32-bit parts, or run \
    `scripts/install --i686` in its source tree"
    }
};

/// Why a run stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The cache or a file of settings cannot be used.
    #[error(transparent)]
    Store(vkwarm_store::Error),
    /// The arguments do not name a target that exists, or there is no targets file.
    #[error("{0}")]
    Usage(String),
    /// A worker cannot read the cache or write its part.
    #[error(
        "a worker could not use its files: {0}; finished work is kept. Check that the cache's folder can be written and has room, which `vkwarm compact` makes"
    )]
    WorkerStorage(String),
    /// There is no driver to work with.
    #[error(transparent)]
    Probe(#[from] ProbeError),
    /// There is no driver for 32-bit programs.
    #[error(transparent)]
    Bits32(#[from] Bits32Error),
    /// Workers keep dying, and no item is to blame.
    #[error("three workers in a row finished nothing; the last: {0}. `vkwarm doctor` may say more")]
    WorkersFail(String),
    /// The driver's stamp differs from the stamp that the target requires.
    #[error(
        "the driver is not that of target {0:?}: its {1}. Players would get no use of this build; each build of a driver is its own target"
    )]
    NotTheTarget(String, String),
    /// A target's files and variables lead to no driver.
    #[error("{0}")]
    TargetWithoutDriver(String),
    /// A worker found another driver than the run began with.
    #[error("a worker reported another stamp ({0}). Was the driver updated? Run vkwarm again")]
    StampChanged(String),
    /// A signal came before there was anything to report.
    #[error("interrupted")]
    Interrupted,
}

impl From<vkwarm_store::Error> for Error {
    fn from(error: vkwarm_store::Error) -> Self {
        match error {
            vkwarm_store::Error::Interrupted => Self::Interrupted,
            other => Self::Store(other),
        }
    }
}

impl From<vkwarm_cache_format::Error> for Error {
    fn from(error: vkwarm_cache_format::Error) -> Self {
        Self::Store(error.into())
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::Store(error.into())
    }
}

impl From<SpawnError> for Error {
    fn from(error: SpawnError) -> Self {
        Self::Probe(error.into())
    }
}

impl Error {
    /// Whether a worker was asked for something that its driver does not offer.
    pub fn is_not_offered(&self) -> bool {
        matches!(self, Self::Probe(ProbeError::Refused(Refusal::NotOffered(_))))
    }

    /// For `map_err` on an operation that does `action` to `path`.
    pub(crate) fn file(
        action: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(io::Error) -> Self {
        move |source| vkwarm_store::Error::file(action, path)(source).into()
    }
}

/// Why no worker could be started.
#[derive(Debug, thiserror::Error)]
#[error("cannot start {}: {source}; it must be installed beside vkwarm", path.display())]
pub struct SpawnError {
    pub(crate) path: PathBuf,
    pub(crate) source: io::Error,
}

impl SpawnError {
    /// The operating system's error message.
    pub fn cause(&self) -> String {
        self.source.to_string()
    }
}

/// Why there is no driver to work with.
#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    /// The worker's executable does not start.
    #[error(transparent)]
    Spawn(#[from] SpawnError),
    /// The worker belongs to another release.
    #[error("vkwarm-worker speaks protocol {0}, not {VERSION}; install both from one release")]
    Version(u32),
    /// The worker said why it cannot work.
    #[error("{}", explain(.0))]
    Refused(Refusal),
    /// Workers keep dying or hanging before they have a device.
    #[error(
        "{MAX_PROBES} workers in a row did not start; the last: {0}. `vkwarm doctor` may say more"
    )]
    NoStart(String),
}

fn explain(refusal: &Refusal) -> String {
    match refusal {
        Refusal::NoDriver(why) => format!("no usable Vulkan driver: {why}. {WHAT_TO_INSTALL}"),
        Refusal::NoSandbox(why) => {
            format!("no sandbox: {why}; leave out --require-sandbox to go on")
        }
        Refusal::NotOffered(why) | Refusal::NoDevice(why) | Refusal::Storage(why) => why.clone(),
    }
}

/// Why nothing is compiled for 32-bit programs.
#[derive(Debug, thiserror::Error)]
pub enum Bits32Error {
    /// The worker is not installed.
    #[error("there is no 32-bit worker at {}. {HOW_TO_GET_32_BIT_PARTS}", .0.display())]
    NoWorker(PathBuf),
    /// The system cannot run the worker.
    #[error(
        "the 32-bit worker does not start ({0}). It needs the 32-bit C and C++ libraries: \
         libstdc++6:i386 on Debian and Ubuntu, libstdc++.i686 on Fedora, lib32-gcc-libs on Arch"
    )]
    NoStart(String),
    /// The worker finds no driver, or not that of the GPU in use.
    #[error(
        "no 32-bit Vulkan driver for this GPU ({0}). Install mesa-vulkan-drivers:i386 on Debian \
         and Ubuntu, mesa-vulkan-drivers.i686 on Fedora, or lib32-vulkan-radeon on Arch"
    )]
    NoDriver(String),
    /// The layer would serve none of the results.
    #[error("32-bit programs on NVIDIA are served no binaries, which use up their address space")]
    NeverServed,
}

//! Finding the 32-bit build of a driver, and saying what is missing where there is none.

use std::path::PathBuf;

use vkwarm_protocol::worker::Refusal;

use super::{Choice, Driver, ProbeError};
use crate::{
    control::Control,
    error::{Error, Result},
    ledger::Ledger,
    workers::Width,
};

/// How to get the layer and the worker for 32-bit programs.
pub const HOW_TO_GET: &str = "Install a package of vkwarm that has the 32-bit parts, or run \
    `scripts/install --i686` in its source tree";

/// Why nothing is compiled for 32-bit programs.
#[derive(Debug, thiserror::Error)]
pub enum NarrowError {
    /// The worker is not installed.
    #[error("there is no 32-bit worker at {}. {HOW_TO_GET}", .0.display())]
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

impl Driver {
    /// The 32-bit build of this driver, for the same GPU.
    pub fn narrow(&self, ledger: &Ledger, control: &Control) -> Result<Self> {
        find(self.choice.narrowed(self), |choice| Self::find(choice, ledger, control))
    }

    /// The same, as a worker finds it now.
    pub fn probe_narrow(&self, control: &Control) -> Result<Self> {
        find(self.choice.narrowed(self), |choice| Self::probe(choice, control))
    }
}

impl Choice {
    /// A GPU's index differs between the widths where only some drivers have both.
    fn narrowed(&self, wide: &Driver) -> Self {
        Self { width: Width::Narrow, device: Some(wide.gpu().uuid.to_string()), ..self.clone() }
    }
}

/// The driver that `ask` finds for a `choice` of the 32-bit worker, if it is worth compiling for.
pub fn find(choice: Choice, ask: impl FnOnce(Choice) -> Result<Driver>) -> Result<Driver> {
    let worker = Width::Narrow.worker();
    if !worker.is_file() {
        return Err(NarrowError::NoWorker(worker).into());
    }
    let driver = ask(choice).map_err(|error| match error {
        Error::Probe(ProbeError::Spawn(error)) => NarrowError::NoStart(error.cause()).into(),
        Error::Probe(ProbeError::NoStart(why)) => NarrowError::NoStart(why).into(),
        Error::Probe(ProbeError::Refused(Refusal::NoDriver(why) | Refusal::NotOffered(why))) => {
            NarrowError::NoDriver(why).into()
        }
        other => other,
    })?;
    match driver.quirks().exhausts_address_space(driver.stamp()) {
        true => Err(NarrowError::NeverServed.into()),
        false => Ok(driver),
    }
}

//! Finding the 32-bit build of a driver, and saying what is missing where there is none.

use vkwarm_protocol::worker::Refusal;
use vkwarm_store::{control::Control, ledger::Ledger};

use super::{choice::Choice, found::Driver};
use crate::{
    error::{Bits32Error, Error, ProbeError, Result},
    workers::Width,
};

impl Driver {
    /// The 32-bit build of this driver, for the same GPU.
    pub fn bits32(&self, ledger: &Ledger, control: &Control) -> Result<Self> {
        find(self.choice.for_32_bit_worker(self), |choice| Self::find(choice, ledger, control))
    }

    /// As [`find`](Self::find), but if `choice` is for the 32-bit worker, an error says which
    /// 32-bit package is missing.
    pub fn find_of_any_width(choice: Choice, ledger: &Ledger, control: &Control) -> Result<Self> {
        let ask = |choice| Self::find(choice, ledger, control);
        if choice.width == Width::Bits32 { find(choice, ask) } else { ask(choice) }
    }

    /// As [`bits32`](Self::bits32), but it always asks a worker and never the ledger.
    pub fn probe_bits32(&self, control: &Control) -> Result<Self> {
        find(self.choice.for_32_bit_worker(self), |choice| Self::probe(choice, control))
    }
}

impl Choice {
    /// This choice for the 32-bit worker, on the GPU of `own`. The GPU is named by UUID, since its
    /// index differs between the widths when only some drivers are installed for both.
    fn for_32_bit_worker(&self, own: &Driver) -> Self {
        Self { width: Width::Bits32, device: Some(own.gpu().uuid.to_string()), ..self.clone() }
    }
}

/// The driver that `ask` finds for a `choice` of the 32-bit worker. Fails if the layer would serve
/// none of that driver's results.
fn find(choice: Choice, ask: impl FnOnce(Choice) -> Result<Driver>) -> Result<Driver> {
    let worker = choice.worker();
    if !worker.is_file() {
        return Err(Bits32Error::NoWorker(worker).into());
    }
    let driver = ask(choice).map_err(|error| match error {
        Error::Probe(ProbeError::Spawn(error)) => Bits32Error::NoStart(error.cause()).into(),
        Error::Probe(ProbeError::NoStart(why)) => Bits32Error::NoStart(why).into(),
        Error::Probe(ProbeError::Refused(Refusal::NoDriver(why) | Refusal::NotOffered(why))) => {
            Bits32Error::NoDriver(why).into()
        }
        other => other,
    })?;
    match driver.quirks().exhausts_address_space(driver.stamp()) {
        true => Err(Bits32Error::NeverServed.into()),
        false => Ok(driver),
    }
}

//! Which driver a cache is warmed for.

use vkwarm_cache_format::{Snapshot, Stamp};
use vkwarm_coordinator::{
    Coordinator,
    driver::{Choice, Driver},
    options::Options,
    stamp_difference,
    workers::Width,
};
use vkwarm_recipe::Hash;
use vkwarm_store::{Cache, Context, history::History, ledger::Ledger};

use crate::error::{Error, Result};

/// A driver that has yet to be found.
#[derive(Clone, Debug)]
pub enum WantedDriver {
    /// The driver that this choice selects.
    Chosen(Choice),
    /// The driver of the GPU that the program used in its last launch, or else as `Chosen`.
    LastUsed(Choice),
    /// The driver of a running program, which sees the stamp `seen` on the GPU whose UUID is `gpu`.
    InUse { choice: Choice, gpu: Hash, seen: Stamp },
}

impl WantedDriver {
    /// Finds the driver, and returns a coordinator for work that begins with `cache`.
    pub(super) fn coordinator<'a>(
        &self,
        cache: &Cache,
        options: Options,
        ledger: &'a Ledger,
        context: &'a Context,
    ) -> Result<Coordinator<'a>> {
        let find = |choice: &Choice, gpu: Option<Hash>, width| {
            let device = gpu.map(|uuid| uuid.to_string()).or_else(|| choice.device.clone());
            Driver::find_of_any_width(
                Choice { device, width, ..choice.clone() },
                ledger,
                &context.control,
            )
        };
        let driver = match self {
            Self::Chosen(choice) => {
                return Ok(Coordinator::for_compiling(
                    choice.clone(),
                    cache,
                    options,
                    ledger,
                    context,
                )?);
            }
            Self::LastUsed(choice) => {
                let history = History::read(&Snapshot::open(&cache.path)?)?;
                let last = history.launches.first().and_then(|past| past.gpu);
                let found = last.and_then(|gpu| find(choice, Some(gpu), Width::Own).ok());
                found.map_or_else(|| find(choice, None, Width::Own), Ok)?
            }
            Self::InUse { choice, gpu, seen } => {
                let driver = find(choice, Some(*gpu), Width::of(seen.pointer_width))?;
                check_same_driver(driver.stamp(), seen)?;
                driver
            }
        };
        Ok(Coordinator::new(driver, options, ledger, context))
    }
}

/// Fails unless the stamp that workers have `found` is the one that the program has `seen`.
fn check_same_driver(found: &Stamp, seen: &Stamp) -> Result<()> {
    // A layer beneath ours can keep a program from its driver's best back end.
    let seen = Stamp { backend: found.backend, ..seen.clone() };
    let seen = stamp_difference::without_options(&seen, found);
    stamp_difference::difference(found, &seen).map(Error::OtherDriver).map_or(Ok(()), Err)
}

//! Compiles, verifies or executes one pipeline, and says how it went.

use std::time::{Duration, Instant};

use vkwarm_cache_format::{Backend, Compiled, Record, Snapshot};
use vkwarm_protocol::worker::{Done, Finding};
use vkwarm_recipe::Hash;

use crate::{Device, Objects, Trouble, execute::Executor, objects::Shaders, part::Part};

/// These keep a message within a frame, whatever a recipe holds.
const MAX_REASON_CHARS: usize = 500;
const MAX_MISSING_SHADERS: usize = 1 << 15;

/// What the threads of a worker share.
pub struct Items<'a> {
    objects: Objects<'a>,
    snapshot: &'a Snapshot,
    /// Where results go. A worker without one verifies.
    part: Option<&'a Part>,
    /// With one, verifying goes on to run the pipeline.
    executor: Option<Executor<'a>>,
    variant: Hash,
    backend: Backend,
}

/// What is learned on the way, whether or not an item succeeds.
#[derive(Default)]
struct Notes {
    driver_time: Duration,
    warning: Option<String>,
}

impl Notes {
    fn time<T>(&mut self, call: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = call();
        self.driver_time = start.elapsed();
        result
    }
}

impl<'a> Items<'a> {
    pub fn new(
        device: &'a Device,
        snapshot: &'a Snapshot,
        part: Option<&'a Part>,
        strict: bool,
    ) -> Self {
        let shaders = part.map(|part| Shaders { snapshot, part, strict });
        let objects = Objects::new(device, snapshot).examining(shaders);
        Self {
            objects,
            snapshot,
            part,
            executor: None,
            variant: device.variant.id(),
            backend: device.stamp.backend,
        }
    }

    pub fn executing(self, executor: Option<Executor<'a>>) -> Self {
        Self { executor, ..self }
    }

    /// Whether the process must end without another call to the driver.
    pub fn has_spent_the_device(&self) -> bool {
        self.executor.as_ref().is_some_and(Executor::is_spent)
    }

    /// Fails only if the cache or the part file does, which is no fault of the item's.
    pub fn work_on(&self, identity: Hash) -> Result<Done, String> {
        let mut notes = Notes::default();
        let outcome = match self.part {
            Some(part) => {
                let outcome = self.compile(identity, part, &mut notes);
                part.flush().map_err(|error| error.to_string())?;
                outcome.map(|()| Finding::Good)
            }
            None => self.verify(identity, &mut notes),
        };
        let finding = match outcome {
            Ok(finding) => finding,
            Err(Trouble::Problem(problem, reason)) => Finding::Problem(problem, short(&reason)),
            Err(Trouble::MissingShaders(shaders)) => {
                Finding::MissingShaders(shaders.into_iter().take(MAX_MISSING_SHADERS).collect())
            }
            Err(Trouble::Dictionary) => Finding::Dictionary,
            Err(Trouble::Storage(cause)) => return Err(cause),
        };
        let micros = notes.driver_time.as_micros() as u64;
        Ok(Done { identity, finding, micros, warning: notes.warning.as_deref().map(short) })
    }

    fn compile(&self, identity: Hash, part: &Part, notes: &mut Notes) -> Result<(), Trouble> {
        let prepared = self.objects.prepare(identity)?;
        notes.warning = prepared.warning().map(Into::into);
        let compiled = notes.time(|| prepared.store())?;
        if self.backend != Backend::DriverCache {
            part.put(&Record::Result { variant: self.variant, identity, compiled })?;
        }
        Ok(())
    }

    fn verify(&self, identity: Hash, notes: &mut Notes) -> Result<Finding, Trouble> {
        let mut compiled = Compiled::default();
        let mut read = || self.snapshot.result(self.variant, identity, &mut compiled);
        let keeps_results = self.backend != Backend::DriverCache;
        if keeps_results && !(read()? || self.snapshot.refresh()? && read()?) {
            return Err(Trouble::invalid("its result is missing"));
        }
        let prepared = self.objects.prepare(identity)?;
        match &self.executor {
            Some(it) => it.execute(&self.objects, &prepared, &compiled).map(Finding::Executed),
            None => notes.time(|| prepared.stored(&compiled)).map(|_| Finding::Good),
        }
    }
}

fn short(text: &str) -> String {
    text.chars().take(MAX_REASON_CHARS).collect()
}

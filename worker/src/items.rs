//! Compiles, verifies, executes or describes one pipeline, and says how it went.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Backend, Compiled, Problem, Record, Snapshot, Stamp};
use vkwarm_driver::{Fit, Quirks};
use vkwarm_execute::Executor;
use vkwarm_platform::this_process;
use vkwarm_protocol::{
    description::{Description, Detail},
    launch::notes,
    worker::{Done, Finding},
};
use vkwarm_recipe::{Hash, Kind};

use crate::{
    describe::{self, Describer},
    execution::StoredPipeline,
    gpu::Device,
    objects::{Checked, ObjectError, Objects, Prepared, ShaderInspector},
    part::PartFile,
    shared_results::SharedResults,
};

/// This limit and the next keep a message within one frame of the protocol, whatever a recipe
/// holds.
const MAX_REASON_CHARS: usize = 500;
const MAX_MISSING_SHADERS: usize = 1 << 15;

/// Compiles or verifies the items that a worker is sent. All its compile threads share one.
pub struct ItemRunner<'a> {
    objects: Objects<'a>,
    /// The objects of pipelines that the support checks refuse, but that the program's own device
    /// has accepted.
    unchecked: Objects<'a>,
    results: SharedResults,
    strict: bool,
    snapshot: &'a Snapshot,
    /// The part file that results are written to. A worker without one verifies and does not
    /// compile.
    part: Option<&'a PartFile>,
    /// If this is set, verifying a pipeline also runs it.
    executor: Option<Executor<'a>>,
    /// If this is set, each pipeline is described, and neither stored nor verified.
    describer: Option<Describer<'a>>,
    variant: Hash,
    /// The variant under which this device's results were stored without their keys.
    unkeyed_variant: Option<Hash>,
    stamp: &'a Stamp,
    quirks: Quirks,
    features: &'a BTreeSet<String>,
}

/// The driver's time and the validator's warning for one item, which are reported even if the item
/// fails.
#[derive(Default)]
struct ItemNotes {
    driver_time: Duration,
    warning: Option<String>,
    description: Option<Description>,
}

impl ItemNotes {
    fn time<T>(&mut self, call: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = call();
        self.driver_time = start.elapsed();
        result
    }
}

impl<'a> ItemRunner<'a> {
    pub fn new(
        device: &'a Device,
        snapshot: &'a Snapshot,
        part: Option<&'a PartFile>,
        strict: bool,
        validates_lazily: bool,
    ) -> Self {
        let shaders =
            part.map(|part| ShaderInspector { snapshot, part, strict, is_lazy: validates_lazily });
        let objects = Objects::new(device, snapshot).with_shader_inspector(shaders);
        Self {
            objects,
            unchecked: Objects::unchecked(device, snapshot),
            results: SharedResults::new(),
            strict,
            snapshot,
            part,
            executor: None,
            describer: None,
            variant: device.variant.id(),
            unkeyed_variant: device.variant.unkeyed().map(|variant| variant.id()),
            stamp: &device.stamp,
            features: &device.features,
            quirks: device.quirks,
        }
    }

    pub fn with_executor(self, executor: Option<Executor<'a>>) -> Self {
        Self { executor, ..self }
    }

    pub fn with_describer(mut self, describer: Option<Describer<'a>>) -> Self {
        let flags = describer.as_ref().map_or(0, |it| describe::capture_flags(it.detail));
        self.objects.add_pipeline_flags(flags);
        self.unchecked.add_pipeline_flags(flags);
        Self { describer, ..self }
    }

    /// Whether the process must end without another call to the driver.
    pub fn is_device_unusable(&self) -> bool {
        self.executor.as_ref().is_some_and(Executor::is_unusable)
    }

    /// Does the worker's task for the pipeline with this `identity`. Fails only if the cache or the part
    /// file cannot be used, which is no fault of the pipeline.
    pub fn run_item(&self, identity: Hash) -> Result<(Done, Option<Description>), String> {
        let mut notes = ItemNotes::default();
        let outcome = match (self.part, &self.describer) {
            (_, Some(describer)) => self.describe(identity, describer, &mut notes),
            (Some(part), None) => {
                let outcome = self.compile(identity, part, &mut notes);
                if let Err(ObjectError::Problem(Problem::Failed, _)) = &outcome
                    && notes.warning.is_none()
                {
                    notes.warning = self.objects.first_warning(identity).ok().flatten();
                }
                part.flush().map_err(|error| error.to_string())?;
                outcome
            }
            (None, None) => self.verify(identity, &mut notes),
        };
        let finding = match outcome {
            Ok(finding) => finding,
            Err(ObjectError::Problem(problem, reason)) => {
                Finding::Problem(problem, truncated(&reason))
            }
            Err(ObjectError::MissingShaders(shaders)) => {
                Finding::MissingShaders(shaders.into_iter().take(MAX_MISSING_SHADERS).collect())
            }
            Err(ObjectError::Dictionary) => Finding::Dictionary,
            Err(ObjectError::Storage(cause)) => return Err(cause),
        };
        let micros = notes.driver_time.as_micros() as u64;
        let warning = notes.warning.as_deref().map(truncated);
        Ok((Done { identity, finding, micros, warning }, notes.description))
    }

    /// Has `prepare` create the objects that a pipeline refers to. The support checks are there to stop
    /// crashes on recordings from other devices. So a pipeline that the program has created on this stamp
    /// is tried whatever they say, unless it is invalid and the user asked for `--strict`.
    fn prepare<'s, T>(
        &'s self,
        identity: Hash,
        prepare: impl Fn(&'s Objects<'a>, Hash) -> Result<T, ObjectError>,
    ) -> Result<(&'s Objects<'a>, T), ObjectError> {
        match prepare(&self.objects, identity) {
            Err(ObjectError::Problem(problem, _))
                if (problem == Problem::Unsupported
                    || problem == Problem::Invalid && !self.strict)
                    && self.was_accepted(identity)? =>
            {
                Ok((&self.unchecked, prepare(&self.unchecked, identity)?))
            }
            prepared => Ok((&self.objects, prepared?)),
        }
    }

    fn was_accepted(&self, identity: Hash) -> Result<bool, ObjectError> {
        self.snapshot.refresh()?;
        let Ok(Some(mut usage)) = self.snapshot.usage(identity) else { return Ok(false) };
        // A driver option can take away a feature that the device had when it accepted the pipeline.
        let known = self.snapshot.profiles()?;
        usage.profiles.retain(|id| {
            known.get(id).is_some_and(|it| it.profile.features.is_subset(self.features))
        });
        Ok(notes::was_accepted(self.snapshot, &usage, self.stamp))
    }

    fn compile(
        &self,
        identity: Hash,
        part: &PartFile,
        notes: &mut ItemNotes,
    ) -> Result<Finding, ObjectError> {
        let (_, checked) =
            self.prepare(identity, |objects, identity| match self.stamp.backend {
                // Whatever the driver is given may leave something in its cache.
                Backend::DriverCache => objects.prepare(identity).map(Checked::Prepared),
                _ => objects.prepare_if_it_compiles(identity),
            })?;
        let compiled = match checked {
            Checked::CompilesNothing { warning } => {
                notes.warning = warning.as_deref().map(Into::into);
                if self.has_result(identity, &mut Compiled::default())? {
                    return Ok(Finding::Current);
                }
                Compiled::default()
            }
            Checked::Prepared(prepared) => {
                notes.warning = prepared.warning().map(Into::into);
                if self.is_current(identity, &prepared)? {
                    return Ok(Finding::Current);
                }
                match self.is_never_served(&prepared) {
                    // The empty result has the layer pass the pipeline through.
                    true => Compiled::default(),
                    false => {
                        let key = prepared.result_key()?;
                        notes.time(|| self.results.get_or_compile(key, || prepared.store()))?
                    }
                }
            }
        };
        if self.stamp.backend != Backend::DriverCache {
            part.put(&Record::Result { variant: self.variant, identity, compiled })?;
        }
        Ok(Finding::Good)
    }

    /// Whether the driver gives no usable result for the pipeline, so that compiling it gains nothing.
    fn is_never_served(&self, prepared: &Prepared) -> bool {
        let backend = self.stamp.backend;
        backend != Backend::DriverCache
            && match prepared.object().kind {
                Kind::RayTracing => self.quirks.ray_tracing_results_are_unusable,
                Kind::ShaderObjects => !self.quirks.has_shader_object_keys(backend),
                _ => false,
            }
    }

    /// Whether the pipeline already has a result, with the key that the driver gives now.
    fn is_current(&self, identity: Hash, prepared: &Prepared) -> Result<bool, ObjectError> {
        let mut stored = Compiled::default();
        Ok(self.has_result(identity, &mut stored)? && matches!(prepared.fit(&stored)?, Fit::Same))
    }

    /// Reads the pipeline's result on `binary` into `stored`, and says whether it has one.
    fn has_result(&self, identity: Hash, stored: &mut Compiled) -> Result<bool, ObjectError> {
        let mut read = || self.snapshot.result(self.variant, identity, stored).unwrap_or(false);
        // The result may have been withdrawn since this worker last looked.
        Ok(self.stamp.backend == Backend::Binary && read() && (!self.snapshot.refresh()? || read()))
    }

    fn describe(
        &self,
        identity: Hash,
        describer: &Describer,
        notes: &mut ItemNotes,
    ) -> Result<Finding, ObjectError> {
        describer.is_debugged.then(this_process::break_into_debugger);
        notes.description = Some(match describer.detail {
            Detail::Shaders => describe::disassemble(&self.objects, identity)?,
            _ => describer.compile(&self.prepare(identity, Objects::prepare)?.1)?,
        });
        Ok(Finding::Good)
    }

    fn verify(&self, identity: Hash, notes: &mut ItemNotes) -> Result<Finding, ObjectError> {
        let mut compiled = Compiled::default();
        let mut read = || -> Result<bool, ObjectError> {
            let mut of = |variant| self.snapshot.result(variant, identity, &mut compiled);
            Ok(of(self.variant)? || self.unkeyed_variant.map_or(Ok(false), of)?)
        };
        let keeps_results = self.stamp.backend != Backend::DriverCache;
        if keeps_results && !(read()? || self.snapshot.refresh()? && read()?) {
            return Err(ObjectError::invalid("its result is missing"));
        }

        let (objects, prepared) = self.prepare(identity, Objects::prepare)?;
        if matches!(prepared.fit(&compiled)?, Fit::OtherKey(_)) {
            let reason = "the driver now gives it another key, and so would compile other code";
            return Err(ObjectError::Problem(Problem::Failed, reason.into()));
        }
        match &self.executor {
            Some(executor) => {
                let pipeline = StoredPipeline { objects, prepared: &prepared, compiled: &compiled };
                executor.execute(&pipeline).map(Finding::Executed)
            }
            None if compiled.binaries.is_empty() && self.is_never_served(&prepared) => {
                Ok(Finding::Good)
            }
            None => {
                notes.time(|| prepared.load_without_compiling(&compiled)).map(|_| Finding::Good)
            }
        }
    }
}

fn truncated(text: &str) -> String {
    text.chars().take(MAX_REASON_CHARS).collect()
}

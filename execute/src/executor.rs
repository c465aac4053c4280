//! Takes one pipeline from its recipe to an [`Execution`]: analyses it, runs it and compares.
#![allow(unsafe_code)]

use std::sync::{Mutex, PoisonError};

use vkwarm_protocol::worker::{Execution, Limits, Skip};
use vkwarm_recipe::{Kind, Reference};

use crate::{
    candidate::{Candidate, OwnedHandle},
    compare::{self, Comparison, Side},
    description::Description,
    error::Error,
    gpu::{self, Device, Job, Layouts, Queue},
    safety::{Analysis, DeviceProperties, Plan, Trial},
    unproven::Unproven,
};

/// The inputs that are tried, in order, until one gives a match or a mismatch. The early ones run
/// more of a shader's code; the late ones are more often safe and free of races.
const TRIALS: [Trial; 5] = [
    Trial { parameter: 8, workgroups: 2 },
    Trial { parameter: 8, workgroups: 1 },
    Trial { parameter: 2, workgroups: 1 },
    Trial { parameter: 1, workgroups: 1 },
    Trial { parameter: 0, workgroups: 1 },
];

/// Runs stored pipelines beside fresh compiles on one device, one pipeline at a time.
pub struct Executor<'a> {
    queue: Mutex<Queue<'a>>,
    properties: DeviceProperties,
}

/// The fresh and the stored pipeline, with the description and the layouts that they share.
struct Pair<'p> {
    description: &'p Description,
    layouts: Layouts<'p>,
    fresh: Box<dyn OwnedHandle + 'p>,
    stored: Box<dyn OwnedHandle + 'p>,
}

impl<'a> Executor<'a> {
    /// An executor that holds each pipeline to `limits`. Fails if the device runs no commands.
    ///
    /// # Safety
    /// `device` must describe a live device that outlives the executor, and whose queue nothing else
    /// uses. Once [`is_unusable`](Self::is_unusable) is true, the executor must be neither used
    /// nor dropped.
    pub unsafe fn new(device: Device<'a>, limits: Limits) -> Result<Self, Error> {
        let queue = gpu::open_queue(device, limits)?;
        Ok(Self { properties: queue.properties(), queue: Mutex::new(queue) })
    }

    /// Whether the device hangs or is lost. None of its objects may then be used or destroyed.
    pub fn is_unusable(&self) -> bool {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner).is_unusable()
    }

    /// Runs the candidate's stored pipeline and a fresh compile on the same input, and compares the
    /// outputs. Fails only if the stored result does not load, or a layout cannot be created.
    pub fn execute<C: Candidate>(&self, candidate: &C) -> Result<Execution, C::Error> {
        let (description, analysis) = match self.analyse(candidate) {
            Ok(both) => both,
            Err(unproven) => return Ok(unproven.into()),
        };
        let is_new = |it: &Trial| analysis.has_parameters() || it.parameter == TRIALS[0].parameter;
        let (mut pair, mut first_inconclusive) = (None, None);
        for trial in TRIALS.into_iter().filter(is_new) {
            let plan = analysis.plan(trial);
            if plan.is_ok() && pair.is_none() {
                // Compile before loading: after the load, the driver might reuse the stored code
                // from memory.
                let fresh = match candidate.compile_with_shader(&with_other_hash(&description.code))
                {
                    Ok(fresh) => fresh,
                    Err(error) => {
                        return Ok(Execution::Skipped(Skip::Failed, error.to_string()));
                    }
                };
                pair = Some(Pair::new(candidate, &description, fresh, candidate.load_stored()?)?);
            }
            let execution = match plan {
                Ok(plan) => {
                    let pair = pair.as_ref().expect("it was made for the first plan");
                    self.run(pair, &plan, || analysis.is_free_of_races(trial))
                }
                Err(unproven) => unproven.into(),
            };
            if self.is_unusable() {
                std::mem::forget(pair);
                return Ok(execution);
            }
            match (&execution, &first_inconclusive) {
                (Execution::Matched | Execution::Mismatched(_), _) => return Ok(execution),
                (_, None) | (Execution::Varying(_), Some(Execution::Skipped(..))) => {
                    first_inconclusive = Some(execution);
                }
                _ => {}
            }
        }
        Ok(first_inconclusive.expect("there is at least one try"))
    }

    fn analyse(&self, candidate: &impl Candidate) -> Result<(Description, Analysis), Unproven> {
        if candidate.recipe().kind != Kind::Compute {
            return Err(Unproven::unsupported("other stages than compute"));
        }
        let description =
            Description::of(candidate.recipe(), &|reference| candidate.read(reference))?;
        let analysis = Analysis::new(&description, &self.properties)?;
        Ok((description, analysis))
    }

    /// Runs both pipelines on the input of `plan`. `is_free_of_races` is slow, and is called only if
    /// their outputs differ.
    fn run(&self, pair: &Pair, plan: &Plan, is_free_of_races: impl Fn() -> bool) -> Execution {
        let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let job = match Job::new(&queue, pair.description, &pair.layouts, plan) {
            Ok(job) => job,
            Err(error) => return error.into(),
        };
        let compared = compare::compare(job.input(), |side| {
            let pipeline = if side == Side::Fresh { &pair.fresh } else { &pair.stored };
            job.run(pipeline.as_ref()).map_err(|error| (side, error))
        });
        match compared {
            Ok(Comparison::Same) => Execution::Matched,
            Ok(Comparison::Untouched) => {
                Execution::Skipped(Skip::NoOutput, "it changes nothing on our input".into())
            }
            Ok(Comparison::Varies(side, byte)) => {
                let which = if side == Side::Fresh { "a fresh compile" } else { "its result" };
                Execution::Varying(format!("two runs of {which} differ in {}", job.name(byte)))
            }
            Ok(Comparison::Differs(byte)) if !is_free_of_races() => Execution::Varying(format!(
                "its result and a fresh compile differ in {}, but its invocations may race",
                job.name(byte)
            )),
            Ok(Comparison::Differs(byte)) => Execution::Mismatched(format!(
                "its result and a fresh compile differ in {}",
                job.name(byte)
            )),
            Err((Side::Stored, error)) if queue.is_unusable() => {
                Execution::Mismatched(format!("a fresh compile ran, but with its result {error}"))
            }
            Err((_, error)) => error.into(),
        }
    }
}

/// The same shader with its id bound raised by one, which changes its hash and nothing else.
/// Otherwise a driver such as NVIDIA's would answer the load of the stored result with the fresh
/// compile.
fn with_other_hash(code: &[u8]) -> Vec<u8> {
    let mut code = code.to_vec();
    if let Some(bound) = code.as_chunks_mut().0.get_mut(3) {
        *bound = u32::from_le_bytes(*bound).saturating_add(1).to_le_bytes();
    }
    code
}

impl<'p> Pair<'p> {
    fn new<C: Candidate>(
        candidate: &'p C,
        description: &'p Description,
        fresh: Box<dyn OwnedHandle + 'p>,
        stored: Box<dyn OwnedHandle + 'p>,
    ) -> Result<Self, C::Error> {
        let layout =
            |reference: Option<Reference>| reference.map(|it| candidate.layout(it)).transpose();
        let layouts = Layouts {
            pipeline: layout(description.layout)?,
            sets: description
                .sets
                .iter()
                .map(|set| layout(set.layout))
                .collect::<Result<_, _>>()?,
        };
        Ok(Self { description, layouts, fresh, stored })
    }
}

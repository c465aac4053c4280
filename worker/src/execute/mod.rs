//! Runs a stored compute pipeline and a freshly compiled one on the same input.
//!
//! [`safety`] finds input on which that is safe, [`gpu`] runs it, and [`compare`] judges.

mod compare;
mod description;
mod gpu;
mod safety;

use std::sync::{Mutex, PoisonError};

use compare::{Comparison, Side};
use description::Description;
use gpu::{Failure, Job, Layouts, Queue};
use safety::{Analysis, Doubt, Plan, Target, Trial};
use vkwarm_cache_format::Compiled;
use vkwarm_protocol::worker::{Execution, Limits, Refusal, Skip};
use vkwarm_recipe::{Kind, Reference};

use crate::{Device, Objects, Prepared, Trouble, objects::Handle};

/// These are tried until one proves something. The early ones run more of a shader's code; the late
/// ones are more often safe and free of races.
const TRIALS: [Trial; 5] = [
    Trial { parameter: 8, workgroups: 2 },
    Trial { parameter: 8, workgroups: 1 },
    Trial { parameter: 2, workgroups: 1 },
    Trial { parameter: 1, workgroups: 1 },
    Trial { parameter: 0, workgroups: 1 },
];

/// Runs one pipeline at a time.
pub struct Executor<'a> {
    queue: Mutex<Queue<'a>>,
    target: Target,
}

/// The two pipelines, and what they share.
struct Pair<'p, 'a> {
    description: &'p Description,
    layouts: Layouts<'a>,
    fresh: Handle<'a>,
    stored: Handle<'a>,
}

impl<'a> Executor<'a> {
    /// Refuses a device that runs nothing.
    pub fn new(device: &'a Device, limits: Limits) -> Result<Self, Refusal> {
        let queue = Queue::open(device, limits).map_err(|failure| {
            let name = &device.gpus[device.chosen].name;
            Refusal::NotOffered(format!(
                "{name} cannot execute anything: {failure}. Use --execute on a machine with the GPU"
            ))
        })?;
        Ok(Self { target: queue.target(), queue: Mutex::new(queue) })
    }

    /// Whether the device hangs or is lost. Nothing of it may then be used or destroyed.
    pub fn is_spent(&self) -> bool {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner).is_spent()
    }

    /// Fails if the stored result does not load.
    pub fn execute(
        &self,
        objects: &Objects<'a>,
        prepared: &Prepared<'_, 'a>,
        compiled: &Compiled,
    ) -> Result<Execution, Trouble> {
        let (description, analysis) = match self.analyse(objects, prepared) {
            Ok(both) => both,
            Err(doubt) => return Ok(doubt.into()),
        };
        let is_new = |it: &Trial| analysis.has_parameters() || it.parameter == TRIALS[0].parameter;
        let (mut pair, mut first_excuse) = (None, None);
        for trial in TRIALS.into_iter().filter(is_new) {
            let plan = analysis.plan(trial);
            if plan.is_ok() && pair.is_none() {
                // The compile is first. After the load, the driver might find that code in memory.
                let fresh = match prepared.compiled_from(&disguised(&description.code)) {
                    Ok(fresh) => fresh,
                    Err(trouble) => {
                        return Ok(Execution::Skipped(Skip::Failed, trouble.to_string()));
                    }
                };
                pair = Some(Pair::new(objects, &description, fresh, prepared.stored(compiled)?)?);
            }
            let execution = match plan {
                Ok(plan) => {
                    let pair = pair.as_ref().expect("it was made for the first plan");
                    self.run(pair, &plan, || analysis.is_free_of_races(trial))
                }
                Err(doubt) => doubt.into(),
            };
            if self.is_spent() {
                std::mem::forget(pair);
                return Ok(execution);
            }
            match (&execution, &first_excuse) {
                (Execution::Matched | Execution::Mismatched(_), _) => return Ok(execution),
                (_, None) | (Execution::Varying(_), Some(Execution::Skipped(..))) => {
                    first_excuse = Some(execution);
                }
                _ => {}
            }
        }
        Ok(first_excuse.expect("there is at least one try"))
    }

    fn analyse(
        &self,
        objects: &Objects,
        prepared: &Prepared,
    ) -> Result<(Description, Analysis), Doubt> {
        if prepared.object().kind != Kind::Compute {
            return Err(Doubt::unsupported("other stages than compute"));
        }
        let read = |it: Reference| objects.read(it.hash).ok().flatten();
        let description = Description::of(prepared.object(), &read)?;
        let analysis = Analysis::new(&description, &self.target)?;
        Ok((description, analysis))
    }

    fn run(&self, pair: &Pair, plan: &Plan, is_free_of_races: impl Fn() -> bool) -> Execution {
        let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let job = match Job::new(&queue, pair.description, &pair.layouts, plan) {
            Ok(job) => job,
            Err(failure) => return failure.into(),
        };
        let compared = compare::compare(job.input(), |side| {
            let pipeline = if side == Side::Fresh { &pair.fresh } else { &pair.stored };
            job.run(pipeline).map_err(|failure| (side, failure))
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
            Err((Side::Stored, failure)) if queue.is_spent() => {
                Execution::Mismatched(format!("a fresh compile ran, but with its result {failure}"))
            }
            Err((_, failure)) => failure.into(),
        }
    }
}

/// The same shader under another hash, so that loading the stored result cannot lead the driver to
/// the fresh compile instead, as it does on NVIDIA. Only the bound on its ids is raised.
fn disguised(code: &[u8]) -> Vec<u8> {
    let mut code = code.to_vec();
    if let Some(bound) = code.as_chunks_mut().0.get_mut(3) {
        *bound = u32::from_le_bytes(*bound).saturating_add(1).to_le_bytes();
    }
    code
}

impl<'p, 'a> Pair<'p, 'a> {
    fn new(
        objects: &Objects<'a>,
        description: &'p Description,
        fresh: Handle<'a>,
        stored: Handle<'a>,
    ) -> Result<Self, Trouble> {
        let hold = |reference: Option<Reference>| reference.map(|it| objects.hold(it)).transpose();
        let layouts = Layouts {
            pipeline: hold(description.layout)?,
            sets: description.sets.iter().map(|set| hold(set.layout)).collect::<Result<_, _>>()?,
        };
        Ok(Self { description, layouts, fresh, stored })
    }
}

impl From<Doubt> for Execution {
    fn from(doubt: Doubt) -> Self {
        let kind = match doubt {
            Doubt::Invalid(_) => Skip::InvalidShader,
            Doubt::Unsupported(_) => Skip::Unsupported,
            Doubt::Access(_) => Skip::UnboundedAccess,
            Doubt::Loop | Doubt::Effort => Skip::UnboundedLoop,
            Doubt::Barrier => Skip::DivergentBarrier,
        };
        Self::Skipped(kind, doubt.to_string())
    }
}

impl From<Failure> for Execution {
    fn from(failure: Failure) -> Self {
        let kind = match failure {
            Failure::Budget(_) => Skip::MemoryBudget,
            Failure::Time(_) => Skip::TimeLimit,
            Failure::Lacks(_) => Skip::Unsupported,
            Failure::Call(..) | Failure::Allocation(_) | Failure::Null(_) => Skip::Failed,
        };
        Self::Skipped(kind, failure.to_string())
    }
}

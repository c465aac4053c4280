//! Asking a worker which driver and GPU it finds.

use tokio::{sync::mpsc, time::timeout};
use vkwarm_protocol::worker::{FromWorker, Ready, Start, Task, VERSION};
use vkwarm_recipe::Profile;
use vkwarm_store::control::{Control, POLL_INTERVAL};

use super::choice::Choice;
use crate::{
    error::{MAX_PROBES, ProbeError},
    schedule::{Exit, WorkerId},
    workers::{Files, Process, WorkerOutput, environment::DiskCache},
};

/// Checks a worker's first message.
pub fn greeting(version: u32) -> Result<(), ProbeError> {
    if version == VERSION { Ok(()) } else { Err(ProbeError::Version(version)) }
}

pub async fn ask(choice: &Choice, profile: &Profile) -> Result<Ready, ProbeError> {
    let mut result = ask_once(choice, profile).await;
    for _ in 1..MAX_PROBES {
        if let Err(ProbeError::NoStart(_)) = result {
            result = ask_once(choice, profile).await;
        }
    }
    result
}

async fn ask_once(choice: &Choice, profile: &Profile) -> Result<Ready, ProbeError> {
    // It can write nowhere, but a variant may depend on which disk cache the driver is given.
    let environment = choice.environment_for(profile, DiskCache::Shared);
    let (events, mut heard) = mpsc::channel(4);
    let start = Start { profile: profile.clone(), ..choice.start(Task::Probe) };
    let _worker =
        Process::spawn(0, choice.worker(), start, &environment, Files::default(), events)?;
    answer(choice, &mut heard).await
}

/// Listens to a new worker until it has a device.
pub async fn answer(
    choice: &Choice,
    heard: &mut mpsc::Receiver<(WorkerId, WorkerOutput)>,
) -> Result<Ready, ProbeError> {
    let mut greeted = false;
    let why = loop {
        let Ok(Some((_, heard))) = timeout(choice.stall_timeout, heard.recv()).await else {
            break format!("its start took over {} s", choice.stall_timeout.as_secs_f64());
        };
        match heard {
            WorkerOutput::Message(FromWorker::Hello(version)) if !greeted => {
                greeting(version)?;
                greeted = true;
            }
            WorkerOutput::Message(FromWorker::Ready(ready))
                if (ready.chosen as usize) < ready.gpus.len() =>
            {
                return Ok(*ready);
            }
            WorkerOutput::Message(FromWorker::Refused(refusal)) => {
                return Err(ProbeError::Refused(refusal));
            }
            WorkerOutput::Message(_) => break "it spoke out of turn".into(),
            WorkerOutput::Nonsense(what) => break format!("it {what}"),
            WorkerOutput::Exited(Exit::Died(how)) => break how,
            WorkerOutput::Exited(Exit::Killed) => break "it was killed from outside".into(),
            WorkerOutput::Exited(Exit::Clean) => break "it exited without a word".into(),
        }
    };
    Err(ProbeError::NoStart(why))
}

/// The result of `work`, or `None` soon after a signal.
pub async fn unless_interrupted<T>(control: &Control, work: impl Future<Output = T>) -> Option<T> {
    let interrupted = async {
        while !control.is_interrupted() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    };
    tokio::select! {
        result = work => Some(result),
        () = interrupted => None,
    }
}

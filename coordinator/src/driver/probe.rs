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

/// Checks the protocol version in a worker's first message.
pub fn check_version(version: u32) -> Result<(), ProbeError> {
    if version == VERSION { Ok(()) } else { Err(ProbeError::Version(version)) }
}

/// The report of a worker that makes a device from `profile`. A worker that dies or hangs is
/// replaced, up to [`MAX_PROBES`] workers in all.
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
    // A probe can write nowhere, but a variant may depend on which disk cache the driver is given.
    let environment = choice.environment_for(profile, DiskCache::Shared);
    let (events, mut outputs) = mpsc::channel(4);
    let start = Start { profile: profile.clone(), ..choice.start(Task::Probe) };
    let _worker =
        Process::spawn(0, choice.worker(), start, &environment, Files::default(), events)?;
    wait_until_ready(choice, &mut outputs).await
}

/// Reads a new worker's messages until it reports its device, refuses, dies or times out.
pub async fn wait_until_ready(
    choice: &Choice,
    outputs: &mut mpsc::Receiver<(WorkerId, WorkerOutput)>,
) -> Result<Ready, ProbeError> {
    let mut has_sent_hello = false;
    let why = loop {
        let Ok(Some((_, output))) = timeout(choice.stall_timeout, outputs.recv()).await else {
            break format!("its start took over {} s", choice.stall_timeout.as_secs_f64());
        };
        match output {
            WorkerOutput::Message(FromWorker::Hello(version)) if !has_sent_hello => {
                check_version(version)?;
                has_sent_hello = true;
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
            WorkerOutput::Malformed(what) => break format!("it {what}"),
            WorkerOutput::Exited(Exit::Died(how)) => break how,
            WorkerOutput::Exited(Exit::Killed) => break "it was killed from outside".into(),
            WorkerOutput::Exited(Exit::Clean) => break "it exited without a word".into(),
        }
    };
    Err(ProbeError::NoStart(why))
}

/// The result of `work`, or `None` if a signal interrupts the run first.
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

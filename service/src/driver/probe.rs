//! Asking a worker which driver and GPU it finds.

use tokio::{sync::mpsc, time::timeout};
use vkwarm_protocol::worker::{FromWorker, Ready, Refusal, Start, Task, VERSION};
use vkwarm_recipe::Profile;

use super::Choice;
use crate::{
    schedule::{Exit, WorkerId},
    workers::{Files, Heard, Process, SpawnError, environment::DiskCache},
};

const TRIES: usize = 3;
const WHAT_TO_INSTALL: &str = "Install the Vulkan loader and your GPU's driver: libvulkan1 and \
    mesa-vulkan-drivers on Debian and Ubuntu, vulkan-loader and mesa-vulkan-drivers on Fedora, \
    vulkan-radeon or vulkan-intel on Arch, or NVIDIA's own driver";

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
    #[error("{TRIES} workers in a row did not start; the last: {0}. `vkwarm doctor` may say more")]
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

/// Checks a worker's first message.
pub fn greeting(version: u32) -> Result<(), ProbeError> {
    if version == VERSION { Ok(()) } else { Err(ProbeError::Version(version)) }
}

pub async fn ask(choice: &Choice, profile: &Profile) -> Result<Ready, ProbeError> {
    let mut result = ask_once(choice, profile).await;
    for _ in 1..TRIES {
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
    let _worker = Process::spawn(0, choice.width, start, &environment, Files::default(), events)?;
    answer(choice, &mut heard).await
}

/// Listens to a new worker until it has a device.
pub async fn answer(
    choice: &Choice,
    heard: &mut mpsc::Receiver<(WorkerId, Heard)>,
) -> Result<Ready, ProbeError> {
    let mut greeted = false;
    let why = loop {
        let Ok(Some((_, heard))) = timeout(choice.stall_timeout, heard.recv()).await else {
            break format!("its start took over {} s", choice.stall_timeout.as_secs_f64());
        };
        match heard {
            Heard::Message(FromWorker::Hello(version)) if !greeted => {
                greeting(version)?;
                greeted = true;
            }
            Heard::Message(FromWorker::Ready(ready))
                if (ready.chosen as usize) < ready.gpus.len() =>
            {
                return Ok(*ready);
            }
            Heard::Message(FromWorker::Refused(refusal)) => {
                return Err(ProbeError::Refused(refusal));
            }
            Heard::Message(_) => break "it spoke out of turn".into(),
            Heard::Nonsense(what) => break format!("it {what}"),
            Heard::Exited(Exit::Died(how)) => break how,
            Heard::Exited(Exit::Killed) => break "it was killed from outside".into(),
            Heard::Exited(Exit::Clean) => break "it exited without a word".into(),
        }
    };
    Err(ProbeError::NoStart(why))
}

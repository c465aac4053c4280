//! One worker process. Nothing that it sends can block the coordinator or fill its memory.

use std::{fs::File, io, path::PathBuf, process::ExitStatus, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    sync::mpsc,
};
use vkwarm_platform::{
    child::{self, ChildSetup, SandboxedChild},
    memory::LimitGroup,
    signal::{self, Signal},
    socket::{AsyncStream, Stream},
};
use vkwarm_protocol::{
    frame::{self, FrameError},
    worker::{CACHE_FD, FromWorker, PART_FD, Start, ToWorker},
};

use super::{environment::Environment, exit_text::WorkerExit};
use crate::{
    error::SpawnError,
    schedule::{Exit, WorkerId},
};

/// How many bytes of a worker's last output are kept.
const MAX_OUTPUT_BYTES: usize = 2048;

/// What comes from a worker. `Exited` is always last.
#[derive(Debug)]
pub enum WorkerOutput {
    /// A well-formed message, whose content has not been checked.
    Message(FromWorker),
    /// Bytes that do not decode as a message, described. Nothing more is read after them.
    Malformed(String),
    /// The process is gone.
    Exited(Exit),
}

/// The files that a worker inherits.
#[derive(Default)]
pub struct Files<'a> {
    /// The cache, open for reading.
    pub cache: Option<&'a File>,
    /// The worker's part file.
    pub part: Option<&'a File>,
}

/// A running worker. Dropping it kills the process.
#[derive(Debug)]
pub struct Process {
    pid: u32,
    outbox: mpsc::UnboundedSender<ToWorker>,
    signals: mpsc::UnboundedSender<Signal>,
    starved: Duration,
}

impl Process {
    /// Starts a worker, whose messages and exit arrive on `events` with `id`.
    pub fn spawn(
        id: WorkerId,
        executable: PathBuf,
        start: Start,
        environment: &Environment,
        files: Files,
        events: mpsc::Sender<(WorkerId, WorkerOutput)>,
    ) -> Result<Self, SpawnError> {
        let files = [(CACHE_FD, files.cache), (PART_FD, files.part)].into_iter();
        let files = &Vec::from_iter(files.filter_map(|(number, file)| Some((number, file?))));
        let setup =
            ChildSetup { executable: &executable, environment, files, writable: &start.writable };
        let process = Self::launch(id, &setup, events);
        let process = process.map_err(|source| SpawnError { path: executable, source })?;
        process.send(ToWorker::Start(Box::new(start)));
        Ok(process)
    }

    fn launch(
        id: WorkerId,
        setup: &ChildSetup,
        events: mpsc::Sender<(WorkerId, WorkerOutput)>,
    ) -> io::Result<Self> {
        let (socket, their_socket) = Stream::pair()?;
        let (output, their_output) = io::pipe()?;
        let mut child = SandboxedChild::spawn(setup, their_socket, their_output)?;
        let pid = child.id();

        let (incoming, mut outgoing) = AsyncStream::new(socket)?.into_split();
        let output = child::output_pipe(output)?;
        let (outbox, mut to_send) = mpsc::unbounded_channel::<ToWorker>();
        let (signals, mut to_deliver) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(Ok(frame)) = to_send.recv().await.map(|message| frame::encode(&message))
            {
                // A worker that cannot be written to is dying, and its exit says why.
                let _ = outgoing.write_all(&frame).await;
            }
        });
        tokio::spawn(async move {
            // Signals are sent only before the process is reaped, while its pid cannot have been
            // reused.
            let wait = async {
                loop {
                    tokio::select! {
                        status = child.wait() => break status,
                        signal = to_deliver.recv() => {
                            signal::send_to_group(pid, signal.unwrap_or(Signal::Kill));
                            if signal.is_none() {
                                break child.wait().await;
                            }
                        }
                    }
                }
            };
            let (status, tail, ()) = tokio::join!(wait, tail(output), relay(id, incoming, &events));
            let exit = status.map_or_else(|e| Exit::Died(e.to_string()), |s| classify(s, &tail));
            let _ = events.send((id, WorkerOutput::Exited(exit))).await;
        });
        Ok(Self { pid, outbox, signals, starved: Duration::ZERO })
    }

    /// The worker's process id.
    pub fn id(&self) -> u32 {
        self.pid
    }

    /// Queues a message for the worker.
    pub fn send(&self, message: ToWorker) {
        let _ = self.outbox.send(message);
    }

    /// Signals the worker's process group, unless the worker has exited.
    pub fn signal(&self, signal: Signal) {
        let _ = self.signals.send(signal);
    }

    /// Moves the worker into `cgroup`.
    pub fn join(&self, cgroup: &LimitGroup) {
        cgroup.admit(self.pid);
    }

    /// The bytes of memory that the worker holds.
    pub fn memory(&self) -> u64 {
        vkwarm_platform::process::memory_held(self.pid)
    }

    /// How long the worker has waited for a CPU since the last call.
    pub fn newly_starved(&mut self) -> Duration {
        let total = vkwarm_platform::process::time_starved(self.pid);
        total.saturating_sub(std::mem::replace(&mut self.starved, total))
    }
}

/// Forwards a worker's messages to `events`, until the stream ends or holds a malformed frame.
async fn relay(
    id: WorkerId,
    stream: impl AsyncRead + Unpin,
    events: &mpsc::Sender<(WorkerId, WorkerOutput)>,
) {
    let mut stream = BufReader::new(stream);
    let malformed = loop {
        match receive(&mut stream).await {
            Ok(message) => drop(events.send((id, WorkerOutput::Message(message))).await),
            Err(FrameError::Io(_)) => return,
            Err(error) => break WorkerOutput::Malformed(format!("sent nonsense ({error})")),
        }
    };
    let _ = events.send((id, malformed)).await;
}

async fn receive(stream: &mut (impl AsyncRead + Unpin)) -> Result<FromWorker, FrameError> {
    let mut prefix = [0; 4];
    stream.read_exact(&mut prefix).await?;
    let mut body = vec![0; frame::body_length(prefix)?];
    stream.read_exact(&mut body).await?;
    frame::decode(&body)
}

/// Reads `stream` to its end, and returns its last [`MAX_OUTPUT_BYTES`] bytes as text.
async fn tail(mut stream: impl AsyncRead + Unpin) -> String {
    let (mut tail, mut chunk) = (Vec::new(), vec![0; 1 << 16]);
    while let Ok(length @ 1..) = stream.read(&mut chunk).await {
        tail.extend_from_slice(&chunk[length.saturating_sub(MAX_OUTPUT_BYTES)..length]);
        tail.drain(..tail.len().saturating_sub(MAX_OUTPUT_BYTES));
    }
    String::from_utf8_lossy(&tail).trim().into()
}

fn classify(status: ExitStatus, output: &str) -> Exit {
    if status.success() {
        Exit::Clean
    } else if child::was_killed(status) {
        Exit::Killed
    } else {
        Exit::Died(WorkerExit::reason(status, output))
    }
}

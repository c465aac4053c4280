//! The daemon's loop: it waits for something to happen, and carries out what is then decided.

use std::{
    collections::HashMap,
    ffi::OsString,
    future::pending,
    io,
    path::Path,
    process::{self, ExitStatus, Stdio},
    thread,
    time::Duration,
};

use tokio::{
    process::{Child, Command},
    sync::{mpsc, watch},
    time::{Instant, sleep_until},
};
use vkwarm_coordinator::{
    driver::{cache_marker, fingerprint},
    workers::environment,
};
use vkwarm_platform::{
    child, event_loop,
    signal::{self, AsyncSignal, Signal},
    socket::{AsyncListener, AsyncStream, SocketFolder},
    watch::Watch,
};
use vkwarm_protocol::daemon::{Answer, Budget, Overview, Title};
use vkwarm_store::{Context, Home, control::INTERRUPTED_EXIT_CODE};

use super::{
    attendants::Attendants,
    connection::{Connection, Message},
    due_jobs,
    job_schedule::{Decision, Event, Job, JobSchedule, Rules},
    machine_state,
    queue::{Id, Queue},
};
use crate::{
    error::{Error, Result},
    notice::Notice,
};

/// A client beyond this many is disconnected, and works as if there were no daemon.
const MAX_CONNECTIONS: usize = 128;
/// How long a running job has to save its work when the daemon ends.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);

struct Server<'a> {
    home: &'a Home,
    root: &'a Path,
    driver_flags: &'a [OsString],
    context: &'a Context,
    budget: Budget,
    began: Instant,
    queue: Queue,
    schedule: JobSchedule,
    messages: mpsc::Sender<Message>,
    next_id: Id,
    /// The open connections, with the way to answer those that are in the queue.
    connections: HashMap<Id, Option<watch::Sender<Answer>>>,
    watch: Option<Watch>,
    job: Option<Child>,
}

/// Serves the context's home until a signal ends it. Power and memory are read under `root`, and
/// `driver_flags` go to each process that compiles.
pub fn serve(root: &Path, driver_flags: &[OsString], context: &Context) -> Result<()> {
    let home = context.home()?;
    let path = home.daemon();
    let folder = SocketFolder::claim(&path).map_err(Error::file("use", &path))?;
    let taken = || format!("a daemon is already running in {}", path.display());
    let folder = folder.ok_or_else(|| Error::Usage(taken()))?;
    let (config, (messages, inbox)) = (&context.config, mpsc::channel(64));
    let rules = Rules { settle: config.daemon.settle, while_playing: config.daemon.while_playing };
    let server = Server {
        home,
        root,
        driver_flags,
        context,
        budget: Budget { jobs: config.jobs, memory: config.memory_limit },
        began: Instant::now(),
        queue: Queue::default(),
        schedule: JobSchedule::new(rules),
        messages,
        next_id: 0,
        connections: HashMap::new(),
        watch: None,
        job: None,
    };
    event_loop::block_on(server.run(&folder, inbox)).map_err(Error::file("listen in", path))
}

impl Server<'_> {
    async fn run(
        mut self,
        folder: &SocketFolder,
        mut inbox: mpsc::Receiver<Message>,
    ) -> io::Result<()> {
        let mut terminate = AsyncSignal::new(Signal::Terminate)?;
        let mut interrupt = AsyncSignal::new(Signal::Interrupt)?;
        let listener = AsyncListener::bind(folder)?;
        self.watch_driver();
        let mut attendants = Attendants::new(self.home, self.driver_flags, self.context);
        attendants.start_missing();
        self.context.notify(Notice::DaemonListening(self.home.daemon()));
        loop {
            self.carry_out_decisions();
            let deadline = self.schedule.deadline().map(|after| sleep_until(self.began + after));
            tokio::select! {
                accepted = listener.accept() => self.admit(accepted?),
                Some(message) = inbox.recv() => self.handle(message),
                () = or_never(self.watch.as_ref().map(Watch::changed)) => self.observe(Event::DriverChanged),
                status = or_never(self.job.as_mut().map(Child::wait)) => self.job_ended(status),
                () = attendants.changed() => attendants.start_missing(),
                () = or_never(deadline) => {}
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
            }
        }
        self.signal_job(Signal::Terminate);
        if let Some(job) = &mut self.job {
            let _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, job.wait()).await;
        }
        Ok(())
    }

    fn admit(&mut self, stream: AsyncStream) {
        if stream.is_own_user() && self.connections.len() < MAX_CONNECTIONS {
            let (id, server) = (self.next_id, self.messages.clone());
            self.next_id += 1;
            self.connections.insert(id, None);
            tokio::spawn(Connection { id, budget: self.budget, server }.serve(stream));
        }
    }

    fn handle(&mut self, message: Message) {
        match message {
            Message::Schedule(event) => self.observe(event),
            Message::MemberState { id, rank, name, state, answers } => {
                self.connections.insert(id, Some(answers));
                self.queue.update(id, rank, name, state, self.began.elapsed());
            }
            Message::Describe(reply) => {
                let (pid, queue) = (process::id(), self.queue.describe());
                let _ = reply.send(Overview { pid, queue, ..self.schedule.describe() });
            }
            Message::Closed(id) => {
                self.connections.remove(&id);
                self.queue.leave(id);
                self.observe(Event::Left(id));
            }
        }
    }

    fn observe(&mut self, event: Event) {
        self.schedule.observe(event, self.began.elapsed());
    }

    fn carry_out_decisions(&mut self) {
        let now = self.began.elapsed();
        let machine_state = || machine_state::read(self.root, &self.context.config.daemon);
        for decision in self.schedule.decide(!self.queue.is_empty(), machine_state, now) {
            match decision {
                Decision::FindDueJobs(played) => self.find_due_jobs(played),
                Decision::Start(job) => match self.start(&job) {
                    Ok(child) => self.job = Some(child),
                    Err(error) => self.job_ended(Err(error)),
                },
                Decision::Stop => self.signal_job(Signal::Terminate),
                Decision::Kill => self.signal_job(Signal::Kill),
            }
        }
        for (id, answer) in self.queue.decide(self.schedule.job_runs(), now) {
            if let Some(Some(answers)) = self.connections.get(&id) {
                answers.send_replace(answer);
            }
        }
    }

    fn watch_driver(&mut self) {
        let startup = &self.context.startup;
        let environment = environment::inherited(startup);
        let mut paths = fingerprint::installation_paths(&environment, &startup.executable);
        paths.extend(cache_marker::paths(&environment));
        let warn = |error| self.context.notify(Notice::DriverNotWatched(error));
        self.watch = Watch::new(paths).map_err(warn).ok();
    }

    /// Searches for due jobs on a thread: that reads every cache, and a slow disk must not delay
    /// answers.
    fn find_due_jobs(&mut self, played: Vec<Title>) {
        self.watch_driver();
        let (home, messages) = (self.home.clone(), self.messages.clone());
        let context = self.context.clone();
        thread::spawn(move || {
            let due = Event::DueJobsFound(due_jobs::due(&home, played, &context));
            let _ = messages.blocking_send(Message::Schedule(due));
        });
    }

    fn start(&self, job: &Job) -> io::Result<Child> {
        let mut cache = OsString::from("--cache=");
        cache.push(&job.title.cache);
        let mut command = Command::new(&self.context.startup.executable);
        command.arg("catch-up").arg(job.state_hash.to_string()).arg(cache).args(self.driver_flags);
        command.arg(format!("--app={}", job.title.name));
        command.args(job.gpu.map(|gpu| format!("--device={gpu}")));
        command.args(self.budget.jobs.map(|jobs| format!("--jobs={jobs}")));
        command.args(self.budget.memory.map(|bytes| format!("--memory-limit={bytes}")));
        command.stdin(Stdio::null()).stdout(Stdio::null()).kill_on_drop(true);
        child::isolate(command.as_std_mut(), &[])?;
        command.spawn().inspect(|job| job.id().into_iter().for_each(child::end_with_this_process))
    }

    fn signal_job(&self, signal: Signal) {
        if let Some(process) = self.job.as_ref().and_then(Child::id) {
            signal::send_to_group(process, signal);
        }
    }

    fn job_ended(&mut self, status: io::Result<ExitStatus>) {
        self.job = None;
        let finished = match status {
            Ok(status) => child::exit_code(status)
                .is_some_and(|code| code != i32::from(INTERRUPTED_EXIT_CODE)),
            Err(error) => {
                self.context
                    .notify(Notice::JobNotStarted(self.context.startup.executable.clone(), error));
                false
            }
        };
        self.observe(Event::Ended { finished });
    }
}

async fn or_never<T>(future: Option<impl Future<Output = T>>) -> T {
    match future {
        Some(future) => future.await,
        None => pending().await,
    }
}

//! The daemon's loop: it waits for something to happen, and carries out what is then decided.

use std::{
    collections::HashMap,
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
use vkwarm_coordinator::{driver::fingerprint, workers::environment};
use vkwarm_platform::{
    child, event_loop,
    signal::{self, AsyncSignal, Signal},
    socket::{AsyncListener, AsyncStream, SocketFolder},
    watch::Watch,
};
use vkwarm_protocol::daemon::{Answer, Budget, Overview, Title};
use vkwarm_store::{Context, Home, control::INTERRUPTED_EXIT_CODE};

use super::{
    agenda::{Agenda, Chore, Decision, Event, Rules},
    connection::{Connection, Message},
    gauges,
    queue::{Id, Queue},
    survey,
};
use crate::{
    error::{Error, Result},
    notice::Notice,
};

/// A client past this many is turned away, and goes on alone.
const MAX_CONNECTIONS: usize = 128;

struct Server<'a> {
    home: &'a Home,
    root: &'a Path,
    context: &'a Context,
    budget: Budget,
    began: Instant,
    queue: Queue,
    agenda: Agenda,
    messages: mpsc::Sender<Message>,
    next_id: Id,
    /// The open connections, with the way to answer those that are in the queue.
    connections: HashMap<Id, Option<watch::Sender<Answer>>>,
    watch: Option<Watch>,
    chore: Option<Child>,
}

/// Serves the context's home until a signal ends it. Power and memory are read under `root`.
pub fn serve(root: &Path, context: &Context) -> Result<()> {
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
        context,
        budget: Budget { jobs: config.jobs, memory: config.memory_limit },
        began: Instant::now(),
        queue: Queue::default(),
        agenda: Agenda::new(rules),
        messages,
        next_id: 0,
        connections: HashMap::new(),
        watch: None,
        chore: None,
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
        self.context.notify(Notice::DaemonListening(self.home.daemon()));
        loop {
            self.act();
            let deadline = self.agenda.deadline().map(|after| sleep_until(self.began + after));
            tokio::select! {
                accepted = listener.accept() => self.admit(accepted?),
                Some(message) = inbox.recv() => self.hear(message),
                () = or_never(self.watch.as_ref().map(Watch::changed)) => self.observe(Event::Touched),
                status = or_never(self.chore.as_mut().map(Child::wait)) => self.chore_ended(status),
                () = or_never(deadline) => {}
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
            }
        }
        self.signal_chore(Signal::Terminate);
        if let Some(chore) = &mut self.chore {
            let _ = tokio::time::timeout(Duration::from_secs(1), chore.wait()).await;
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

    fn hear(&mut self, message: Message) {
        match message {
            Message::Agenda(event) => self.observe(event),
            Message::Stands { id, rank, name, stance, answers } => {
                self.connections.insert(id, Some(answers));
                self.queue.hear(id, rank, name, stance, self.began.elapsed());
            }
            Message::Describe(reply) => {
                let (pid, queue) = (process::id(), self.queue.describe());
                let _ = reply.send(Overview { pid, queue, ..self.agenda.describe() });
            }
            Message::Closed(id) => {
                self.connections.remove(&id);
                self.queue.leave(id);
                self.observe(Event::Left(id));
            }
        }
    }

    fn observe(&mut self, event: Event) {
        self.agenda.observe(event, self.began.elapsed());
    }

    fn act(&mut self) {
        let now = self.began.elapsed();
        let gauges = || gauges::read(self.root, &self.context.config.daemon);
        for decision in self.agenda.decide(!self.queue.is_empty(), gauges, now) {
            match decision {
                Decision::Survey(played) => self.survey(played),
                Decision::Start(chore) => match self.start(&chore) {
                    Ok(child) => self.chore = Some(child),
                    Err(error) => self.chore_ended(Err(error)),
                },
                Decision::Stop => self.signal_chore(Signal::Terminate),
                Decision::Kill => self.signal_chore(Signal::Kill),
            }
        }
        for (id, answer) in self.queue.decide(self.agenda.chore_runs(), now) {
            if let Some(Some(answers)) = self.connections.get(&id) {
                answers.send_replace(answer);
            }
        }
    }

    fn watch_driver(&mut self) {
        let startup = &self.context.startup;
        let paths =
            fingerprint::installation_paths(&environment::inherited(startup), &startup.executable);
        let warn = |error| self.context.notify(Notice::DriverNotWatched(error));
        self.watch = Watch::new(paths).map_err(warn).ok();
    }

    /// It reads every cache, so it has a thread: a slow disk must not silence the daemon.
    fn survey(&mut self, played: Vec<Title>) {
        self.watch_driver();
        let (home, messages) = (self.home.clone(), self.messages.clone());
        let context = self.context.clone();
        thread::spawn(move || {
            let due = Event::Surveyed(survey::due(&home, played, &context));
            let _ = messages.blocking_send(Message::Agenda(due));
        });
    }

    fn start(&self, chore: &Chore) -> io::Result<Child> {
        let mut cache = std::ffi::OsString::from("--cache=");
        cache.push(&chore.title.cache);
        let mut command = Command::new(&self.context.startup.executable);
        command.arg("catch-up").arg(chore.mark.to_string()).arg(cache);
        command.args([format!("--app={}", chore.title.name), format!("--device={}", chore.gpu)]);
        command.args(self.budget.jobs.map(|jobs| format!("--jobs={jobs}")));
        command.args(self.budget.memory.map(|bytes| format!("--memory-limit={bytes}")));
        command.stdin(Stdio::null()).stdout(Stdio::null()).kill_on_drop(true);
        child::isolate(command.as_std_mut(), &[])?;
        command.spawn()
    }

    fn signal_chore(&self, signal: Signal) {
        if let Some(process) = self.chore.as_ref().and_then(Child::id) {
            signal::send_to_group(process, signal);
        }
    }

    fn chore_ended(&mut self, status: io::Result<ExitStatus>) {
        self.chore = None;
        let finished = match status {
            Ok(status) => {
                status.code().is_some_and(|code| code != i32::from(INTERRUPTED_EXIT_CODE))
            }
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

//! Compiling for an engine's session, in the `vkwarm companion` process that its library starts.
//!
//! It does for a program that carries the layer itself what `run` does for any other: it keeps
//! the launch folder, compiles for the program's own device, and remembers the launch.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use vkwarm_coordinator::{
    driver::{Choice, DriverRequest},
    options::{Options, ResourceLimits},
    plan::Retry,
    resources::Share,
    totals::Counts,
};
use vkwarm_platform::this_process;
use vkwarm_protocol::{
    companion::{self, Event, Request, Round, Totals},
    daemon::Rank,
    launch::{Launch, Settings, list_learned, write_report},
    worker::Priority,
};
use vkwarm_store::{
    Cache, Context, Startup, backup,
    config::Config,
    control::{Control, POLL_INTERVAL},
    history,
    import::Sources,
    ledger::Ledger,
    lock,
    pause::Announcement,
    repair, time,
};

use crate::{
    daemon_client,
    error::{Error, Result},
    launch::{
        ending, experience,
        explanation::counts,
        layer_setup::{self, Installed},
        program_state::{self, ProgramDevices},
    },
    notice::Notice,
    report::felt,
    warm::{self, Job, WantedDriver, WarmOptions},
};

/// How long this process may take to end by itself once the session is over. A dead program cannot
/// kill it.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);
/// How often the session checks for a signal and for the program's death, which no request
/// announces.
const EXIT_CHECK_INTERVAL: Duration = POLL_INTERVAL.saturating_mul(5);

/// How the session talks with the program.
pub struct Connection {
    /// The program's requests, one a line.
    pub requests: Box<dyn Read + Send>,
    /// Sends the program an event.
    pub send: fn(&Event),
    /// Ends this process, when the session takes too long to end without its program.
    pub abort: fn() -> !,
}

/// Compiles `cache` whenever the program asks, until it ends the session or dies.
pub fn serve(
    cache: &Cache,
    connection: Connection,
    driver: &DriverRequest,
    context: &Context,
) -> Result<()> {
    let Connection { requests, send, abort } = connection;
    let program = this_process::parent_id();
    if !cache.path.exists() {
        lock::required_writer(&cache.path, context)?.commit()?;
    }
    let library = layer_setup::library(&context.startup)
        .map_err(|missing| Error::Usage(missing.to_string()))?;
    let installed = Installed::new(library, cache, context)?;
    context.control.catch_signals();
    let _playing = daemon_client::play(cache, context);
    let announcement = Announcement::new([cache], context);

    let control = context.control.clone();
    let inbox = Arc::new(Inbox { control, requested: Mutex::default(), changed: Condvar::new() });
    let (reader, watcher) = (Arc::clone(&inbox), Arc::clone(&inbox));
    thread::spawn(move || reader.read_requests(requests));
    thread::spawn(move || watcher.watch_program(program, abort));
    send(&Event::Ready { launch: installed.launch().into() });
    let mut sources = Some(Sources::default());
    while let Some(round) = inbox.next_round() {
        announcement.end_pause();
        let job = Job {
            cache: cache.clone(),
            sources: sources.take(),
            after_import: None,
            subscription: None,
            profiles: Vec::new(),
        };
        let (choice, options) = (driver.choice(context)?, options(round, &context.config));
        let (totals, error) = match compile(job, choice, options, installed.launch(), context) {
            Ok(totals) => (totals, None),
            Err(error) => (Totals::default(), Some(error.to_string())),
        };
        send(&Event::Ended { round: round.number, totals, error });
    }
    drop(announcement);
    record_launch(cache, &Launch::read(installed.launch()).unwrap_or_default(), context)
}

fn options(round: Round, config: &Config) -> Options {
    let (share, priority) = match round.background {
        true => (Share::Half, Priority::Idle),
        false => (Share::All, Priority::Normal),
    };
    let limits = ResourceLimits { jobs: round.jobs.try_into().ok(), memory: None };
    Options { priority, retry: Retry::Nothing, ..Options::new(limits, share, config) }
}

/// Compiles for the device that the layer reports in the launch's `folder`.
fn compile(
    job: Job,
    choice: Choice,
    options: Options,
    folder: &Path,
    context: &Context,
) -> Result<Totals> {
    if context.control.must_stop() {
        return Ok(Totals::default());
    }

    let launch = Launch::read(folder).map_err(Error::file("read", folder))?;
    let missing =
        || Error::file("find the layer's report in", folder)(io::ErrorKind::NotFound.into());
    let device = launch.devices.values().next().ok_or_else(missing)?;

    let driver =
        WantedDriver::InUse { choice, gpu: device.device_uuid, seen: device.variant.seen.clone() };
    let ProgramDevices { profiles, focus, .. } = program_state::read(folder).devices;
    let job = Job { profiles: profiles.into_values().collect(), ..job };
    let compile = Options { focus, ..options };
    let options = WarmOptions {
        compile,
        rank: Some(Rank::Launch),
        back_up: warm::BackUp::Nothing,
        is_build: false,
    };
    let totals = warm::warm_one(job, driver, &options, context)?;
    if totals.unreproduced > 0 {
        context.notify(Notice::KeysNotReproduced);
    }
    let Counts { total, compiled, from_store, pending, .. } = totals.counts;
    Ok(Totals { total, pending, problems: total - compiled - from_store - pending })
}

/// Merges the session's recordings into the cache, and adds the launch to its history.
fn record_launch(cache: &Cache, launch: &Launch, context: &Context) -> Result<()> {
    if launch.devices.is_empty() || hand_reports_to_run(cache, launch, &context.startup) {
        return Ok(());
    }
    let ended = time::unix_now();
    let felt = experience::measure_and_store(launch, ended, cache, context);
    let mut lines = Vec::from_iter(felt::headline(&felt));
    lines.extend(counts::explain(launch));
    lines.extend(counts::explain_gaps(&launch.gaps(None)));
    repair::within_launch_timeout(cache, context);
    if let Some(mut writer) = ending::store(
        &history::Entry::new(launch, &lines, false).with(ended, felt),
        cache,
        context,
    )? {
        context.or_warn(backup::update_after_launch(
            cache,
            &mut writer,
            &Ledger::open(context),
            context,
        ));
    }
    Ok(())
}

/// Hands the devices' reports to `vkwarm run` if that started the program with the same cache, so
/// that the launch is counted once. Returns false if it did not, or if a report is unfinished:
/// those of a program that died might reach `run` too late.
fn hand_reports_to_run(cache: &Cache, launch: &Launch, startup: &Startup) -> bool {
    let outer = Settings::from_variables(|name| startup.variable(name)).unwrap_or_default();
    let folder = outer.launch.filter(|_| outer.cache.as_ref() == Some(&cache.path));
    folder.is_some_and(|folder| {
        let mut reports = launch.devices.iter();
        let copy_here = |file: &PathBuf| {
            fs::copy(file, folder.join(file.file_name().unwrap_or_default())).is_ok()
        };
        reports.clone().all(|(_, report)| report.finished)
            && list_learned(&folder, &launch.learned_identities()).is_ok()
            && reports.all(|(name, report)| write_report(&folder, name, report).is_ok())
            && launch.timelines.values().all(copy_here)
    })
}

/// The latest compile round that the program has requested, and its state.
#[derive(Default)]
struct RequestedRound {
    latest: Option<Round>,
    /// Whether the latest round has yet to begin.
    is_waiting: bool,
    is_cancelled: bool,
}

/// The program's requests, shared by the thread that reads them and the thread that compiles.
struct Inbox {
    control: Control,
    requested: Mutex<RequestedRound>,
    changed: Condvar,
}

impl Inbox {
    fn requested(&self) -> MutexGuard<'_, RequestedRound> {
        self.requested.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read_requests(&self, requests: impl Read) {
        let lines = companion::lines(io::BufReader::new(requests));
        lines.map_while(|line| serde_json::from_slice(&line).ok()).for_each(|it| self.apply(it));
        let _requested = self.requested();
        self.control.interrupt();
        self.changed.notify_one();
    }

    fn apply(&self, request: Request) {
        let mut requested = self.requested();
        match request {
            Request::Pause(paused) => self.control.set_paused(paused),
            Request::Cancel => {
                requested.is_cancelled = true;
                self.control.supersede(true);
            }
            Request::Compile(round) => {
                // A new round follows the running one, unless its priority or job count differs and
                // so needs other workers.
                let worker_settings = |round: Round| (round.background, round.jobs);
                if requested.latest.map(worker_settings) != Some(worker_settings(round)) {
                    self.control.supersede(true);
                }
                *requested =
                    RequestedRound { latest: Some(round), is_waiting: true, is_cancelled: false };
                self.changed.notify_one();
            }
        }
    }

    /// Waits for the next round. Returns `None` once the session has ended.
    fn next_round(&self) -> Option<Round> {
        let mut requested = self.requested();
        while !self.control.is_interrupted() {
            if std::mem::take(&mut requested.is_waiting) {
                self.control.supersede(requested.is_cancelled);
                return requested.latest;
            }
            requested = self
                .changed
                .wait_timeout(requested, EXIT_CHECK_INTERVAL)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        None
    }

    /// Ends the session when the program dies, and aborts if that takes too long. The socket alone
    /// does not show the death, as the program's forks keep it open.
    fn watch_program(&self, program: u32, abort: fn() -> !) {
        while this_process::parent_id() == program && !self.control.is_interrupted() {
            thread::sleep(EXIT_CHECK_INTERVAL);
        }
        self.control.interrupt();
        thread::sleep(EXIT_TIMEOUT);
        abort()
    }
}

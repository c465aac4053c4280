//! `vkwarm companion`: the hidden command that compiles for an engine's session.
//!
//! It does for a program that carries the layer itself what `run` does for any other: it keeps
//! the launch folder, compiles for the program's own device, and remembers the launch.

use std::{
    env, io,
    os::unix::process::parent_id,
    process,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use vkwarm_cache_format::Writer;
use vkwarm_protocol::{
    companion::{self, Event, Request, Round, Totals},
    daemon::Rank,
    launch::{Launch, Settings, write_report},
    worker::Priority,
};

use crate::{
    cli::{Common, DriverFlags, JobFlags},
    control::{Control, TICK},
    daemon,
    engine::{Counts, Options, triage::Retry},
    error::{Error, Result, Status},
    home::Cache,
    launch::{
        explain::explain,
        history,
        layer::{self, Installed},
        warmer::{Warmer, listen},
    },
    ledger::Ledger,
    report::progress,
    resources::Share,
};

/// How long it may take to end, where the program is no longer there to kill it.
const GRACE: Duration = Duration::from_secs(5);
/// How often it looks for what no message tells it: a signal, or the program's death.
const WATCH: Duration = TICK.saturating_mul(5);

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The version of the messages that the program's library speaks
    speaks: u32,
    #[command(flatten)]
    driver: DriverFlags,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    if arguments.speaks != companion::VERSION {
        return Err(Error::Usage(
            "this vkwarm and the program's library are of different releases".into(),
        ));
    }
    let program = parent_id();
    let cache = common.destination()?;
    if !cache.path.exists() {
        Writer::open(&cache.path)?.commit()?;
    }
    let library = layer::library().map_err(|missing| Error::Usage(missing.to_string()))?;
    let installed = Installed::new(library, &cache)?;
    let mut control = Control::new(None);
    daemon::client::play(&cache);
    control.queue_as(Rank::Launch);
    control.announce([&*cache.path]);
    let desk = Arc::new(Desk { control, orders: Mutex::default(), bell: Condvar::new() });
    let (listener, watcher) = (Arc::clone(&desk), Arc::clone(&desk));
    thread::spawn(move || listener.listen());
    thread::spawn(move || watcher.watch(program));

    tell(&Event::Ready { launch: installed.launch().into() });
    while let Some(round) = desk.next() {
        desk.control.forget_pause();
        let warmer = Warmer {
            cache: cache.clone(),
            choice: arguments.driver.choice()?,
            options: options(round, common),
            ledger: Ledger::open_default(),
            control: &desk.control,
            subscription: Default::default(),
        };
        let (totals, error) = match compile(&warmer, &installed) {
            Ok(totals) => (totals, None),
            Err(error) => (Totals::default(), Some(error.to_string())),
        };
        tell(&Event::Ended { round: round.number, totals, error });
    }
    desk.control.withdraw();
    conclude(&cache, &Launch::read(installed.launch()).unwrap_or_default())?;
    Ok(Status::Done)
}

/// A program that has gone is noticed elsewhere.
fn tell(event: &Event) {
    let _ = companion::send(io::stderr(), event);
}

fn options(round: Round, common: &Common) -> Options {
    let (share, priority) = match round.background {
        true => (Share::Half, Priority::Idle),
        false => (Share::All, Priority::Normal),
    };
    let usual =
        JobFlags { jobs: round.jobs.try_into().ok(), ..JobFlags::default() }.options(common, share);
    Options { priority, retry: Retry::Nothing, progress: progress::Style::Json, ..usual }
}

fn compile(warmer: &Warmer, installed: &Installed) -> Result<Totals> {
    if warmer.control.must_stop() {
        return Ok(Totals::default());
    }
    let folder = installed.launch();
    let launch = Launch::read(folder).map_err(Error::file("read", folder))?;
    let missing =
        || Error::file("find the layer's report in", folder)(io::ErrorKind::NotFound.into());
    let device = launch.devices.values().next().ok_or_else(missing)?;

    let driver = warmer.driver_of(device.device_uuid, &device.variant.seen)?;
    let Counts { total, compiled, from_store, pending, .. } =
        warmer.compile(driver, &listen(folder).wish)?;
    Ok(Totals { total, pending, problems: total - compiled - from_store - pending })
}

/// Keeps what was recorded, and what happened.
fn conclude(cache: &Cache, launch: &Launch) -> Result<()> {
    if launch.devices.is_empty() || pass_to_run(cache, launch) {
        return Ok(());
    }
    Ok(history::remember(Writer::open(&cache.path)?, launch, &explain(launch), false)?)
}

/// Where `vkwarm run` started the program with this very cache, there is only one launch, and
/// `run` gets the reports. Those of a program that died might come too late for it.
fn pass_to_run(cache: &Cache, launch: &Launch) -> bool {
    let outer = Settings::from_variables(|name| env::var_os(name)).unwrap_or_default();
    let folder = outer.launch.filter(|_| outer.cache.as_ref() == Some(&cache.path));
    folder.is_some_and(|folder| {
        let mut reports = launch.devices.iter();
        reports.all(|(name, report)| report.finished && write_report(&folder, name, report).is_ok())
    })
}

/// What the program has asked for.
#[derive(Default)]
struct Orders {
    latest: Option<Round>,
    /// Whether the latest round has yet to begin.
    is_waiting: bool,
    is_cancelled: bool,
}

struct Desk {
    control: Control,
    orders: Mutex<Orders>,
    bell: Condvar,
}

impl Desk {
    fn orders(&self) -> MutexGuard<'_, Orders> {
        self.orders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn listen(&self) {
        let lines = companion::lines(io::stdin().lock());
        lines.map_while(|line| serde_json::from_slice(&line).ok()).for_each(|it| self.take(it));
        let _orders = self.orders();
        self.control.interrupt();
        self.bell.notify_one();
    }

    fn take(&self, request: Request) {
        let mut orders = self.orders();
        match request {
            Request::Pause(paused) => self.control.hold(paused),
            Request::Cancel => {
                orders.is_cancelled = true;
                self.control.supersede(true);
            }
            Request::Compile(round) => {
                // More work waits its turn, but another pace needs other workers.
                let pace = |round: Round| (round.background, round.jobs);
                if orders.latest.map(pace) != Some(pace(round)) {
                    self.control.supersede(true);
                }
                *orders = Orders { latest: Some(round), is_waiting: true, is_cancelled: false };
                self.bell.notify_one();
            }
        }
    }

    /// The next round, or `None` at the end.
    fn next(&self) -> Option<Round> {
        let mut orders = self.orders();
        while !self.control.is_interrupted() {
            if std::mem::take(&mut orders.is_waiting) {
                self.control.supersede(orders.is_cancelled);
                return orders.latest;
            }
            orders =
                self.bell.wait_timeout(orders, WATCH).unwrap_or_else(PoisonError::into_inner).0;
        }
        None
    }

    /// The socket alone does not tell of the program's death, as its forks keep that open.
    fn watch(&self, program: u32) {
        while parent_id() == program && !self.control.is_interrupted() {
            thread::sleep(WATCH);
        }
        self.control.interrupt();
        thread::sleep(GRACE);
        process::exit(Status::Interrupted as i32);
    }
}

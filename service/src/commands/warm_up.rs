//! `vkwarm warm-up`: the hidden command that `run` starts before and beside a program.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Snapshot, Stamp};
use vkwarm_protocol::{launch::Launch, worker::Priority};
use vkwarm_recipe::Hash;

use crate::{
    cli::{Common, DriverFlags, JobFlags},
    control::{Control, TICK},
    driver::{self, Choice, Driver},
    engine::{Counts, Engine, Options, plan::Focus, triage::Retry},
    error::{Error, Result, Status},
    home::Cache,
    import::Sources,
    launch::{history::History, steam},
    ledger::Ledger,
    report::{progress, say},
    resources::Share,
    sys,
};

/// How long new recordings are left to gather before they are compiled for the next launch.
const GATHER: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Phase {
    /// The user waits: use the whole machine, and exit when done
    Before,
    /// The program runs: use what it leaves idle, and follow what it does
    Beside,
    /// Only import
    Import,
}

#[derive(Debug, clap::Args)]
pub struct Arguments {
    phase: Phase,
    #[arg(long)]
    launch: PathBuf,
    #[arg(long = "seed")]
    seeds: Vec<PathBuf>,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    driver: DriverFlags,
}

/// What the program's devices have said of themselves.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Wish {
    /// The stamp that the program sees on each of its GPUs.
    gpus: BTreeMap<Hash, Stamp>,
    focus: Focus,
}

/// The latest wish, and how many pipelines the program has recorded.
pub(super) fn listen(launch: &Path) -> (Wish, u64) {
    let (launch, mut wish) = (Launch::read(launch).unwrap_or_default(), Wish::default());
    for device in launch.devices.values() {
        wish.gpus.entry(device.device_uuid).or_insert_with(|| device.variant.seen.clone());
        wish.focus.profiles.insert(device.profile.id());
        wish.focus.generations.insert(device.generation.id());
    }
    (wish, launch.counts().recorded)
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let cache = common.destination()?;
    let mut control = Control::new(None);
    control.announce([&*cache.path]);
    let mut options =
        Options { retry: Retry::Nothing, ..arguments.jobs.options(common, Share::All) };
    options.priority = Priority::Normal;
    if arguments.phase != Phase::Before {
        sys::be_nice();
        options.jobs = arguments.jobs.options(common, Share::Half).jobs;
        (options.priority, options.progress) = (Priority::Idle, progress::Style::None);
    }
    // Looked at before the import, which also merges what this very launch records.
    let was_known = has_pipelines(&cache);
    let inputs = usable(&arguments.seeds);
    Sources::find(&inputs)?.import(&cache, &control)?;
    if arguments.phase == Phase::Import || !was_known && inputs.is_empty() {
        return Ok(Status::Done);
    }
    let ledger = Ledger::open_default();
    let warmer =
        Warmer { cache, choice: arguments.driver.choice(), options, ledger, control: &control };
    match arguments.phase {
        Phase::Before => warmer.pass(&Wish::default()),
        _ => warmer.follow(&arguments.launch),
    }
    Ok(Status::Done)
}

fn has_pipelines(cache: &Cache) -> bool {
    Snapshot::open(&cache.path).is_ok_and(|snapshot| snapshot.usages().next().is_some())
}

/// The user's inputs and Steam's that can be imported. One that cannot costs only itself.
fn usable(seeds: &[PathBuf]) -> Vec<PathBuf> {
    let check = |path: &PathBuf| Sources::find(std::slice::from_ref(path));
    let own =
        seeds.iter().filter(|path| check(path).inspect_err(|error| say::warning(error)).is_ok());
    own.cloned().chain(steam::archives().into_iter().filter(|path| check(path).is_ok())).collect()
}

/// Compiles one cache for a running program.
pub(super) struct Warmer<'a> {
    pub cache: Cache,
    pub choice: Choice,
    pub options: Options,
    pub ledger: Ledger,
    pub control: &'a Control,
}

impl Warmer<'_> {
    /// Makes a pass at once, and another whenever the program has said something new.
    fn follow(&self, launch: &Path) {
        let (control, latest) = (self.control, Mutex::new(listen(launch)));
        let lock = || latest.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        thread::scope(|scope| {
            scope.spawn(|| {
                while !control.is_interrupted() {
                    thread::sleep(TICK * 2);
                    let (heard, mut latest) = (listen(launch), lock());
                    if heard.0 != latest.0 {
                        control.supersede(true);
                    }
                    *latest = heard;
                }
            });
            while !control.is_interrupted() {
                let (wish, recorded) = {
                    let latest = lock();
                    control.supersede(false);
                    latest.clone()
                };
                self.pass(&wish);
                let ended = Instant::now();
                while !control.must_stop() && (ended.elapsed() < GATHER || lock().1 == recorded) {
                    thread::sleep(TICK);
                }
            }
        });
    }

    /// Compiles for each GPU that the program uses, or else for the one that it used last time.
    fn pass(&self, wish: &Wish) {
        let results = match wish.gpus.is_empty() {
            true => vec![self.guess().and_then(|driver| self.compile(driver, wish))],
            false => Vec::from_iter(
                wish.gpus.iter().map(|(&gpu, seen)| self.compile(self.driver_of(gpu, seen)?, wish)),
            ),
        };
        for error in results.into_iter().filter_map(Result::err) {
            if !matches!(error, Error::Interrupted) {
                say::warning(error);
            }
        }
    }

    fn find(&self, gpu: Option<Hash>) -> Result<Driver> {
        let choice = Choice { device: gpu.map(|uuid| uuid.to_string()), ..self.choice.clone() };
        Driver::find(choice, &self.ledger, self.control)
    }

    fn guess(&self) -> Result<Driver> {
        let history = History::read(&Snapshot::open(&self.cache.path)?)?;
        let last = history.launches.first().and_then(|past| past.gpu);
        last.and_then(|gpu| self.find(Some(gpu)).ok()).map_or_else(|| self.find(None), Ok)
    }

    /// The driver of one of the program's GPUs, if workers find the same one that it has.
    pub fn driver_of(&self, gpu: Hash, seen: &Stamp) -> Result<Driver> {
        let driver = self.find(Some(gpu))?;
        let ours = Stamp { cache_uuid: seen.cache_uuid, ..driver.stamp().clone() };
        match driver::difference(&ours, seen) {
            Some(difference) => Err(Error::OtherDriver(difference)),
            None => Ok(driver),
        }
    }

    pub fn compile(&self, driver: Driver, wish: &Wish) -> Result<Counts> {
        let options = Options { focus: wish.focus.clone(), ..self.options.clone() };
        let mut engine = Engine { driver, options, ledger: &self.ledger, control: self.control };
        engine.warn_of_sandbox_gaps();
        let finished = engine.compile(&self.cache)?;
        finished.error.map_or(Ok(finished.totals.counts), Err)
    }
}

//! Compiling for the GPU and profile that a running program really uses.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Mutex,
    thread,
    time::Instant,
};

use vkwarm_cache_format::{KnownProfile, Record, Snapshot, Stamp};
use vkwarm_protocol::launch::Launch;
use vkwarm_recipe::{Hash, Profile};

use super::{
    errands::{Errand, Errands},
    history::{self, History},
};
use crate::{
    bundles::Subscription,
    control::{Control, TICK},
    driver::{self, Choice, Driver, narrow},
    engine::{Counts, Engine, Options, plan::Focus},
    error::{Error, Result},
    home::Cache,
    ledger::Ledger,
    lock,
    report::{say, summary},
    sys,
    workers::Width,
};

/// What the program's devices have said of themselves.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wish {
    /// The stamp that the program sees on each of its GPUs, for each width that its processes have.
    gpus: BTreeMap<(Hash, Width), Stamp>,
    profiles: BTreeMap<Hash, Profile>,
    focus: Focus,
}

/// All that the program's reports mean to a warm-up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heard {
    /// What to compile for.
    pub wish: Wish,
    /// How many pipelines it has recorded.
    pub recorded: u64,
    /// The pipelines that it runs unoptimised until they have a result.
    pub awaited: BTreeSet<Hash>,
}

/// What the program says now.
pub fn listen(launch: &Path) -> Heard {
    let (launch, mut wish) = (Launch::read(launch).unwrap_or_default(), Wish::default());
    for device in history::devices_in_use(&launch) {
        wish.profiles.insert(device.profile.id(), device.profile.clone());
        let seen = &device.variant.seen;
        wish.gpus
            .entry((device.device_uuid, Width::of(seen.pointer_width)))
            .or_insert_with(|| seen.clone());
        wish.focus.profiles.insert(device.profile.id());
        wish.focus.generations.insert(device.generation.id());
    }
    let live = launch.devices.values().filter(|device| !device.finished);
    let awaited = live.flat_map(|device| &device.awaited).copied().collect();
    Heard { wish, recorded: launch.counts().recorded, awaited }
}

/// Compiles one cache for a running program.
pub struct Warmer<'a> {
    pub cache: Cache,
    pub choice: Choice,
    pub options: Options,
    pub ledger: Ledger,
    pub control: &'a Control,
    /// Where to pull from first.
    pub subscription: Subscription,
}

impl Warmer<'_> {
    /// Makes a pass at once, and another whenever the program has said something new.
    /// `at_leisure` is called after the first whole one that runs to its end.
    pub fn follow(&self, launch: &Path, at_leisure: impl FnOnce()) {
        let mut at_leisure = Some(at_leisure);
        let (control, errands) = (self.control, Mutex::new(Errands::default()));
        let lock = || errands.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        lock().hear(listen(launch));
        thread::scope(|scope| {
            scope.spawn(|| {
                while !control.is_interrupted() {
                    thread::sleep(TICK * 2);
                    let (heard, mut errands) = (listen(launch), lock());
                    if errands.hear(heard) {
                        control.supersede(true);
                    }
                }
            });
            while !control.is_interrupted() {
                let errand = {
                    let mut errands = lock();
                    control.supersede(false);
                    errands.begin(Instant::now())
                };
                let Some(Errand { heard: Heard { mut wish, .. }, only }) = errand else {
                    thread::sleep(TICK);
                    continue;
                };
                wish.focus.only = only;
                self.pass(&wish);
                let ran_through = !control.must_stop();
                lock().end(ran_through, Instant::now());
                if let Some(chore) =
                    at_leisure.take_if(|_| ran_through && wish.focus.only.is_empty())
                {
                    chore();
                }
            }
        });
    }

    /// Compiles for each GPU that the program uses, or else for the one that it used last time.
    pub fn pass(&self, wish: &Wish) {
        let results = match wish.gpus.is_empty() {
            true => vec![self.guess().and_then(|driver| self.compile(driver, wish))],
            false => Vec::from_iter(
                wish.gpus
                    .iter()
                    .map(|(&(gpu, _), seen)| self.compile(self.driver_of(gpu, seen)?, wish)),
            ),
        };
        for error in results.into_iter().filter_map(Result::err) {
            if !matches!(error, Error::Interrupted) {
                say::warning(error);
            }
        }
    }

    /// Makes the program's profiles known. The layer does so only with its first recording, and a
    /// loading screen comes before that.
    fn introduce(&self, wish: &Wish) -> Result<()> {
        let known = Snapshot::open(&self.cache.path)?.profiles()?;
        for (_, profile) in wish.profiles.iter().filter(|(id, _)| !known.contains_key(id)) {
            let writer = lock::writer(&self.cache.path, &self.control.interruption)?;
            let mut writer = writer.ok_or(Error::Interrupted)?;
            writer.put(&Record::Profile(KnownProfile {
                profile: profile.clone(),
                last_use: sys::unix_time(),
            }))?;
            writer.commit()?;
        }
        Ok(())
    }

    fn find(&self, gpu: Option<Hash>, width: Width) -> Result<Driver> {
        let device = gpu.map(|uuid| uuid.to_string()).or_else(|| self.choice.device.clone());
        let choice = Choice { device, width, ..self.choice.clone() };
        let find = |choice| Driver::find(choice, &self.ledger, self.control);
        if width == Width::Narrow { narrow::find(choice, find) } else { find(choice) }
    }

    fn guess(&self) -> Result<Driver> {
        let history = History::read(&Snapshot::open(&self.cache.path)?)?;
        let last = history.launches.first().and_then(|past| past.gpu);
        let find = |gpu| self.find(gpu, Width::Own);
        last.and_then(|gpu| find(Some(gpu)).ok()).map_or_else(|| find(None), Ok)
    }

    /// The driver of one of the program's GPUs, if workers find the same one that it has.
    pub fn driver_of(&self, gpu: Hash, seen: &Stamp) -> Result<Driver> {
        let driver = self.find(Some(gpu), Width::of(seen.pointer_width))?;
        // A layer beneath ours can keep a program from its driver's best back end.
        let seen = Stamp { backend: driver.stamp().backend, ..seen.clone() };
        match driver::difference(driver.stamp(), &driver::without_options(&seen, driver.stamp())) {
            Some(difference) => Err(Error::OtherDriver(difference)),
            None => Ok(driver),
        }
    }

    pub fn compile(&self, driver: Driver, wish: &Wish) -> Result<Counts> {
        // What the program waits for must not wait for a download.
        if wish.focus.only.is_empty() {
            self.subscription.pull(&self.cache, &driver, self.control, self.options.progress);
        }
        self.introduce(wish)?;
        let options = Options { focus: wish.focus.clone(), ..self.options.clone() };
        let mut engine = Engine { driver, options, ledger: &self.ledger, control: self.control };
        engine.warn_of_sandbox_gaps();
        let finished = engine.compile(&self.cache)?;
        // Before the program has a device, the last launch's keys may be out of date.
        if finished.totals.unreproduced > 0 && !wish.profiles.is_empty() {
            say::warning(summary::UNREPRODUCED);
        }
        if finished.error.is_none() && wish.focus.only.is_empty() {
            crate::disk::upkeep(&self.cache, self.control);
        }
        finished.error.map_or(Ok(finished.totals.counts), Err)
    }
}

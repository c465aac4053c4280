//! What the warm-up process does before a program starts, beside it and after it.

use std::{
    path::{Path, PathBuf},
    sync::Mutex,
    thread,
    time::Instant,
};

use vkwarm_cache_format::Snapshot;
use vkwarm_coordinator::{
    driver::{Choice, DriverRequest},
    options::{Options, ResourceLimits},
    plan::Retry,
    resources::Share,
};
use vkwarm_platform::priority;
use vkwarm_protocol::{daemon::Rank, worker::Priority};
use vkwarm_store::{
    Cache, Context,
    control::POLL_INTERVAL,
    import::{Extras, Sources, scan::Tree},
    pause::Announcement,
};

use super::{
    battery::Battery,
    passes::{Pass, Passes},
};
use crate::{
    bundles::{Subscription, Urgency},
    error::{Error, Result},
    launch::program_state::{self, ProgramDevices, ProgramState},
    notice::Notice,
    steam,
    warm::{self, BackUp, Job, WarmOptions, Warmed},
};

/// The part of a launch that a warm-up process is started for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The user waits for the program to start. The warm-up uses the whole machine, and exits when
    /// done.
    Before,
    /// The program runs. The warm-up uses idle CPU time, and follows the program's state.
    Beside,
    /// The program has gone. The warm-up uses idle CPU time, and exits when done.
    After,
    /// The seeds are imported, and nothing is compiled.
    Import,
}

impl Phase {
    pub const ALL: [Self; 4] = [Self::Before, Self::Beside, Self::After, Self::Import];

    /// The phase's name on the command line of `vkwarm warm-up`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Before => "before",
            Self::Beside => "beside",
            Self::After => "after",
            Self::Import => "import",
        }
    }
}

/// One phase of a launch's warm-up.
pub struct Request {
    pub phase: Phase,
    pub cache: Cache,
    /// The folder in which the layer reports.
    pub launch: PathBuf,
    /// The file that exists while the launch's warm-up is paused. With `None`, this process
    /// announces itself to `vkwarm pause`.
    pub pause_file: Option<PathBuf>,
    pub seeds: Vec<PathBuf>,
    /// Whether the program waits for results, even in its first launch.
    pub quick_first: bool,
    pub extras: Extras,
    pub limits: ResourceLimits,
    pub driver: DriverRequest,
    /// The folder whose `sys/` tells of the power supply.
    pub system_root: PathBuf,
}

/// Imports, then compiles: once before or after the program, or until a signal comes beside it.
pub fn warm_up(request: &Request, context: &Context) -> Result<()> {
    let Request { phase, cache, limits, extras, .. } = request;
    context.control.catch_signals();
    let _announcement = request.pause_file.is_none().then(|| Announcement::new([cache], context));
    if let Some(file) = &request.pause_file {
        context.control.pause_while_exists(file.clone());
    }
    let (share, priority, urgency) = match phase {
        Phase::Before => (Share::All, Priority::Normal, Urgency::Launch),
        Phase::Beside | Phase::Import => (Share::Half, Priority::Idle, Urgency::WarmUp),
        Phase::After => (Share::Half, Priority::Idle, Urgency::Idle),
    };
    if priority == Priority::Idle {
        priority::set(priority::Priority::Idle);
    }
    let usual = Options::new(*limits, share, &context.config);
    let compile =
        Options { priority, retry: Retry::Nothing, derived: extras.derive.is_some(), ..usual };
    let options = WarmOptions {
        compile,
        rank: Some(if *phase == Phase::After { Rank::User } else { Rank::Launch }),
        back_up: BackUp::Nothing,
        is_build: false,
    };

    // This is checked before the import, which also merges what the present launch has recorded.
    let was_known = has_pipelines(cache) || cache.backup_path().exists();
    let inputs = usable(&request.seeds, context);
    let mut scans = extras.scans.clone();
    scans.retain(|folder| context.or_warn(Tree::list(folder)).is_some());
    let sources = Sources::find(&inputs)?.scanning(&scans)?.deriving(extras.derive);
    warm::warm(vec![Job::new(cache.clone(), sources)], &[], &options, context)?;

    let subscription = Subscription::of(cache, urgency, context);
    let is_awaited = request.quick_first && *phase == Phase::Beside;
    let has_work = was_known
        || *phase == Phase::After
        || subscription.is_active()
        || !inputs.is_empty()
        || is_awaited;
    if *phase == Phase::Import || !has_work {
        return Ok(());
    }
    let mut battery = Battery::new(&request.system_root, context);
    if battery.holds_warm_up() {
        if *phase != Phase::Beside {
            return Ok(());
        }
        // The backup is otherwise made by the first full pass, which may now never come.
        let job = Job { sources: None, ..Job::new(cache.clone(), Sources::find(&[])?) };
        warm::warm(
            vec![job],
            &[],
            &WarmOptions { back_up: BackUp::Everything, ..options.clone() },
            context,
        )?;
    }
    let choice = request.driver.choice(context)?;
    let warm_up = WarmUp { cache, choice, options, subscription, context };
    match phase {
        Phase::Before => warm_up.pass(&ProgramDevices::default(), false),
        Phase::After => warm_up.pass(&ProgramDevices::default(), true),
        _ => warm_up.follow(&request.launch, battery),
    }
    Ok(())
}

/// What all the passes of one warm-up share.
struct WarmUp<'a> {
    cache: &'a Cache,
    choice: Choice,
    options: WarmOptions,
    subscription: Subscription,
    context: &'a Context,
}

impl WarmUp<'_> {
    /// Makes a pass at once, and another whenever the program's state calls for one. The first full
    /// pass that runs to its end also backs the recordings up.
    fn follow(&self, launch: &Path, mut battery: Battery) {
        let mut is_backed_up = false;
        let (control, passes) = (&self.context.control, Mutex::new(Passes::default()));
        let lock = || passes.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        lock().hold(battery.holds_warm_up());
        lock().update(program_state::read(launch));
        thread::scope(|scope| {
            scope.spawn(|| {
                while !control.is_interrupted() {
                    thread::sleep(POLL_INTERVAL * 2);
                    let is_held = battery.holds_warm_up();
                    let (state, mut passes) = (program_state::read(launch), lock());
                    passes.hold(is_held);
                    if passes.update(state) {
                        control.supersede(true);
                    }
                }
            });
            while !control.is_interrupted() {
                let pass = {
                    let mut passes = lock();
                    control.supersede(false);
                    passes.begin(Instant::now())
                };
                let Some(Pass { state: ProgramState { mut devices, .. }, only }) = pass else {
                    thread::sleep(POLL_INTERVAL);
                    continue;
                };
                devices.focus.only = only;
                let back_up = !is_backed_up && devices.focus.only.is_empty();
                self.pass(&devices, back_up);
                let ran_through = !control.must_stop();
                lock().end(ran_through, Instant::now());
                is_backed_up |= back_up && ran_through;
            }
        });
    }

    /// Compiles for each GPU that the program uses, or else for the one that it used last time.
    fn pass(&self, devices: &ProgramDevices, back_up: bool) {
        let job = Job {
            cache: self.cache.clone(),
            sources: None,
            after_import: None,
            subscription: Some(&self.subscription),
            profiles: devices.profiles.values().cloned().collect(),
        };
        let back_up = if back_up { BackUp::Everything } else { BackUp::Nothing };
        let mut options = WarmOptions { back_up, ..self.options.clone() };
        options.compile.focus = devices.focus.clone();
        let results = warm::warm(vec![job], &devices.drivers(&self.choice), &options, self.context);
        for warmed in results.unwrap_or_else(|error| vec![Err(error)]) {
            match warmed.and_then(Warmed::into_totals) {
                // Before the program has a device, the last launch's keys may be out of date.
                Ok(totals) if totals.unreproduced > 0 && !devices.profiles.is_empty() => {
                    self.context.notify(Notice::KeysNotReproduced)
                }
                Ok(_) | Err(Error::Interrupted) => {}
                Err(error) => self.context.warn(error),
            }
        }
    }
}

fn has_pipelines(cache: &Cache) -> bool {
    Snapshot::open(&cache.path).is_ok_and(|snapshot| snapshot.usages().next().is_some())
}

/// The user's seeds and Steam's archives, without those that cannot be imported. An unusable seed
/// gives a warning.
fn usable(seeds: &[PathBuf], context: &Context) -> Vec<PathBuf> {
    let check = |path: &PathBuf| Sources::find(std::slice::from_ref(path));
    let own = seeds.iter().filter(|path| context.or_warn(check(path)).is_some());
    own.cloned()
        .chain(steam::archives(&context.startup).into_iter().filter(|path| check(path).is_ok()))
        .collect()
}

//! What can hold up or end a piece of work from outside: a signal, a time budget, `vkwarm pause`,
//! the daemon.
//!
//! Running warm-ups announce themselves with a locked file each. A pause is a second file beside
//! that one, so it holds for what runs now and never for a later run.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    time::{Duration, Instant},
};

use signal_hook::{consts::signal, flag};
use tempfile::NamedTempFile;
use vkwarm_protocol::daemon::Rank;

use crate::{daemon::Turn, home::Home};

/// How often waiting code looks at its [`Control`].
pub const TICK: Duration = Duration::from_millis(50);
const PATIENCE: Duration = Duration::from_millis(400);
const PAUSED: &str = "paused";

/// Whether a signal has asked for the end. Clones agree.
#[derive(Clone, Default)]
pub struct Interruption {
    came: Arc<AtomicBool>,
    /// When it was first held against some work.
    noticed: Arc<OnceLock<Instant>>,
}

impl Interruption {
    /// Whether it came so long ago that there is no more time to finish tidily.
    pub fn is_overdue(&self) -> bool {
        self.came.load(Ordering::Relaxed)
            && self.noticed.get_or_init(Instant::now).elapsed() > PATIENCE
    }
}

/// Whether work should go on.
pub struct Control {
    /// The part of it that other threads can keep.
    pub interruption: Interruption,
    superseded: AtomicBool,
    held: AtomicBool,
    deadline: Option<Instant>,

    announcement: Option<NamedTempFile>,
    rank: Option<Rank>,
    /// The right to start workers, which a daemon can take away.
    pub turn: Turn,
}

impl Control {
    /// Control by Ctrl-C and its like. A second Ctrl-C ends the process at once.
    pub fn new(budget: Option<Duration>) -> Self {
        let mut control = Self::without_signals();
        let interrupted = &control.interruption.came;
        let _ = flag::register_conditional_shutdown(signal::SIGINT, 130, interrupted.clone());
        for signal in [signal::SIGINT, signal::SIGTERM] {
            let _ = flag::register(signal, interrupted.clone());
        }
        control.deadline = budget.and_then(|budget| Instant::now().checked_add(budget));
        control
    }

    /// Control for work that a signal may simply end.
    pub fn without_signals() -> Self {
        let (interruption, superseded, held, turn) = Default::default();
        Self {
            interruption,
            superseded,
            held,
            deadline: None,
            announcement: None,
            rank: None,
            turn,
        }
    }

    /// Has the compiling go through the daemon's queue, if there is a daemon.
    pub fn queue_as(&mut self, rank: Rank) {
        self.rank = Some(rank);
    }

    /// Where the work stands in the daemon's queue, unless it keeps out of that.
    pub fn rank(&self) -> Option<Rank> {
        self.rank
    }

    /// Lets `vkwarm pause` find this work on `caches`, unless there is no home to write to.
    pub fn announce<'a>(&mut self, caches: impl IntoIterator<Item = &'a Path>) {
        let Ok(home) = Home::find() else { return };
        let announce = || {
            fs::create_dir_all(home.running())?;
            let mut file = tempfile::Builder::new().prefix("work-").tempfile_in(home.running())?;
            file.as_file().lock()?;
            let names: Vec<_> =
                caches.into_iter().map(|path| path.as_os_str().as_bytes()).collect();
            file.write_all(&names.join(&0)).map(|()| file)
        };
        self.announcement = announce().ok();
    }

    /// Ends a `vkwarm pause`, as the work that it was meant for is over.
    pub fn forget_pause(&self) {
        if let Some(file) = &self.announcement {
            let _ = fs::remove_file(file.path().with_extension(PAUSED));
        }
    }

    /// Takes the announcement back. Dropping does so too.
    pub fn withdraw(&self) {
        let _ = self.announcement.as_ref().map(fs::remove_file);
        self.forget_pause();
    }

    /// Asks for the end, as a signal does.
    pub fn interrupt(&self) {
        self.interruption.came.store(true, Ordering::Relaxed);
    }

    /// Pauses the work or lets it go on, apart from what `vkwarm pause` says.
    pub fn hold(&self, held: bool) {
        self.held.store(held, Ordering::Relaxed);
    }

    /// Whether a signal asked for the end.
    pub fn is_interrupted(&self) -> bool {
        self.interruption.came.load(Ordering::Relaxed)
    }

    /// Whether a signal came so long ago that there is no more time to count what is left.
    pub fn is_overdue(&self) -> bool {
        self.interruption.is_overdue()
    }

    /// Whether the time budget is spent.
    pub fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Says whether the present work has been overtaken by something more urgent.
    pub fn supersede(&self, superseded: bool) {
        self.superseded.store(superseded, Ordering::Relaxed);
    }

    /// Whether the work should end, for any reason.
    pub fn must_stop(&self) -> bool {
        let is_overtaken = self.superseded.load(Ordering::Relaxed) || self.turn.is_lost();
        self.is_interrupted() || self.is_out_of_time() || is_overtaken
    }

    /// Whether the work should wait.
    pub fn is_paused(&self) -> bool {
        !self.must_stop() && self.is_asked_to_pause()
    }

    /// Whether a pause holds, even if the work must first stop.
    pub fn is_asked_to_pause(&self) -> bool {
        let marked = |file: &NamedTempFile| file.path().with_extension(PAUSED).exists();
        let is_held = self.held.load(Ordering::Relaxed);
        is_held || self.announcement.as_ref().is_some_and(marked)
    }

    /// The result of `work`, or `None` as soon as the work should end. It then goes on unwatched
    /// until the process exits, so it must be safe to cut off anywhere.
    pub fn unless_stopped<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (answer, answered) = mpsc::channel();
        let thread =
            (!self.must_stop()).then(|| std::thread::spawn(move || drop(answer.send(work()))))?;
        loop {
            match answered.recv_timeout(TICK) {
                Ok(result) => return Some(result),
                Err(_) if self.must_stop() => return None,
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    std::panic::resume_unwind(thread.join().err()?)
                }
            }
        }
    }

    /// The result of `work`, or `None` soon after a signal.
    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let interrupted = async {
            while !self.is_interrupted() {
                tokio::time::sleep(TICK).await;
            }
        };
        tokio::select! {
            result = work => Some(result),
            () = interrupted => None,
        }
    }

    /// Waits while paused, then says whether to go on.
    pub fn may_go_on(&self) -> bool {
        while self.is_paused() {
            std::thread::sleep(TICK);
        }
        !self.must_stop()
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        self.forget_pause();
    }
}

/// Pauses or resumes the running work on `cache`, or on any, and returns how many there were.
pub fn set_paused(home: &Home, cache: Option<&Path>, paused: bool) -> io::Result<u64> {
    let mut count = 0;
    let entries = fs::read_dir(home.running()).into_iter().flatten().flatten();
    for path in entries.map(|entry| entry.path()).filter(|path| path.extension().is_none()) {
        let marker = path.with_extension(PAUSED);
        let Some(caches) = announced(&path) else { continue };
        if cache.is_none_or(|wanted| caches.iter().any(|cache| is_same_file(cache, wanted))) {
            count += 1;
            match paused {
                true => drop(File::create(marker)?),
                false => drop(fs::remove_file(marker)),
            }
        }
    }
    Ok(count)
}

/// The caches that an announcement names. That of a dead process is cleared away.
fn announced(path: &Path) -> Option<Vec<PathBuf>> {
    let names = fs::read(path).ok().filter(|names| !names.is_empty())?;
    if File::open(path).ok()?.try_lock_shared().is_ok() {
        let _ = [path, &path.with_extension(PAUSED)].map(fs::remove_file);
        return None;
    }
    Some(
        names
            .split(|&byte| byte == 0)
            .map(|name| std::ffi::OsStr::from_bytes(name).into())
            .collect(),
    )
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|o| o == one))
}

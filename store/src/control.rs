//! What can pause or end work from outside: a signal, a time budget, `vkwarm pause`, or other work
//! that goes first.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    time::{Duration, Instant},
};

use vkwarm_platform::signal::{self, Signal};

/// How often waiting code looks at its [`Control`].
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The exit code of a process whose work a signal has ended.
pub const INTERRUPTED_EXIT_CODE: u8 = 130;
/// How long work may go on after a signal, to finish tidily.
const INTERRUPT_TIMEOUT: Duration = Duration::from_millis(400);

/// The right to start workers, where something shares the machine among several commands.
pub trait Turn: Send + Sync {
    /// Takes the turn for the present run, and says whether it was to be had.
    fn take(&self) -> bool;
    /// Whether the present run must end, because other work has the turn.
    fn is_lost(&self) -> bool;
}

#[derive(Default)]
struct State {
    interrupted: Arc<AtomicBool>,
    /// When work first asked whether the interruption is overdue.
    interruption_noticed: OnceLock<Instant>,
    superseded: AtomicBool,
    held: AtomicBool,
    deadline: OnceLock<Instant>,
    pause_file: OnceLock<PathBuf>,
    turn: Mutex<Option<Arc<dyn Turn>>>,
}

/// Whether work should go on. Clones agree. By default nothing stops it, and a signal ends the process.
#[derive(Clone, Default)]
pub struct Control(Arc<State>);

impl Control {
    /// Has Ctrl-C and its like ask for the end. A second Ctrl-C ends the process at once.
    pub fn catch_signals(&self) {
        let interrupted = &self.0.interrupted;
        let _ = signal::exit_if_flag_is_set(
            Signal::Interrupt,
            INTERRUPTED_EXIT_CODE,
            interrupted.clone(),
        );
        for ending in [Signal::Interrupt, Signal::Terminate] {
            let _ = signal::set_flag_on(ending, interrupted.clone());
        }
    }

    /// Has the work end once `budget` has passed from now.
    pub fn set_time_budget(&self, budget: Duration) {
        if let Some(deadline) = Instant::now().checked_add(budget) {
            let _ = self.0.deadline.set(deadline);
        }
    }

    /// Has the work wait whenever there is a file at `path`.
    pub fn pause_while_exists(&self, path: PathBuf) {
        let _ = self.0.pause_file.set(path);
    }

    /// Makes starting workers depend on `turn`. With `None`, they may always start.
    pub fn set_turn(&self, turn: Option<Arc<dyn Turn>>) {
        *self.0.turn.lock().unwrap_or_else(PoisonError::into_inner) = turn;
    }

    /// Takes the right to start workers. If it is not to be had, the present run must end.
    pub fn take_turn(&self) -> bool {
        self.turn().is_none_or(|turn| turn.take())
    }

    fn turn(&self) -> Option<Arc<dyn Turn>> {
        self.0.turn.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Asks for the end, as a signal does.
    pub fn interrupt(&self) {
        self.0.interrupted.store(true, Ordering::Relaxed);
    }

    /// Pauses the work or lets it go on, apart from what `vkwarm pause` says.
    pub fn hold(&self, held: bool) {
        self.0.held.store(held, Ordering::Relaxed);
    }

    /// Says whether something more urgent has overtaken the present work.
    pub fn supersede(&self, superseded: bool) {
        self.0.superseded.store(superseded, Ordering::Relaxed);
    }

    /// Whether a signal asked for the end.
    pub fn is_interrupted(&self) -> bool {
        self.0.interrupted.load(Ordering::Relaxed)
    }

    /// Whether a signal came so long ago that there is no more time to finish tidily.
    pub fn is_overdue(&self) -> bool {
        self.is_interrupted()
            && self.0.interruption_noticed.get_or_init(Instant::now).elapsed() > INTERRUPT_TIMEOUT
    }

    /// Whether the time budget is spent.
    pub fn is_out_of_time(&self) -> bool {
        self.0.deadline.get().is_some_and(|&deadline| Instant::now() >= deadline)
    }

    /// Whether the work should end, for any reason.
    pub fn must_stop(&self) -> bool {
        self.is_interrupted()
            || self.is_out_of_time()
            || self.0.superseded.load(Ordering::Relaxed)
            || self.turn().is_some_and(|turn| turn.is_lost())
    }

    /// Whether a pause holds, even if the work must first stop.
    pub fn is_asked_to_pause(&self) -> bool {
        self.0.held.load(Ordering::Relaxed) || self.0.pause_file.get().is_some_and(|it| it.exists())
    }

    /// Whether the work should wait.
    pub fn is_paused(&self) -> bool {
        !self.must_stop() && self.is_asked_to_pause()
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
            match answered.recv_timeout(POLL_INTERVAL) {
                Ok(result) => return Some(result),
                Err(_) if self.must_stop() => return None,
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    std::panic::resume_unwind(thread.join().err()?)
                }
            }
        }
    }

    /// Waits while paused, then says whether to go on.
    pub fn may_go_on(&self) -> bool {
        while self.is_paused() {
            std::thread::sleep(POLL_INTERVAL);
        }
        !self.must_stop()
    }
}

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
/// How long work may go on after a signal, to save what it has finished.
const INTERRUPT_TIMEOUT: Duration = Duration::from_millis(400);

/// The right to start workers, which the daemon gives to one command at a time.
pub trait Turn: Send + Sync {
    /// Takes the turn for the present run. Returns false if the run cannot have it.
    fn take(&self) -> bool;
    /// Whether the present run must end, because other work has the turn.
    fn is_lost(&self) -> bool;
}

#[derive(Default)]
struct State {
    catches_signals: AtomicBool,
    interrupted: Arc<AtomicBool>,
    /// When work first asked whether the interruption is overdue.
    interruption_noticed: OnceLock<Instant>,
    superseded: AtomicBool,
    paused: AtomicBool,
    deadline: OnceLock<Instant>,
    has_given_up_on_lock: AtomicBool,
    pause_file: Mutex<Option<PathBuf>>,
    turn: Mutex<Option<Arc<dyn Turn>>>,
}

/// Whether work should go on, wait or end. Clones share one state. By default nothing stops the
/// work, and a signal ends the process.
#[derive(Clone, Default)]
pub struct Control {
    state: Arc<State>,
    ignores_time_budget: bool,
}

impl Control {
    /// Makes an interrupt or termination signal ask the work to end. A second Ctrl-C ends the
    /// process at once. Further calls do nothing.
    pub fn catch_signals(&self) {
        // A second set of handlers would find the flag that the first has just set, and so end the
        // process at the first Ctrl-C.
        if self.state.catches_signals.swap(true, Ordering::Relaxed) {
            return;
        }
        let interrupted = &self.state.interrupted;
        let _ = signal::exit_if_flag_is_set(
            Signal::Interrupt,
            INTERRUPTED_EXIT_CODE,
            interrupted.clone(),
        );
        for ending in [Signal::Interrupt, Signal::Terminate] {
            let _ = signal::set_flag_on(ending, interrupted.clone());
        }
    }

    /// Makes the work end once `budget` has passed from now. Only the first budget that is set
    /// counts.
    pub fn set_time_budget(&self, budget: Duration) {
        if let Some(deadline) = Instant::now().checked_add(budget) {
            let _ = self.state.deadline.set(deadline);
        }
    }

    /// Makes the work wait whenever there is a file at `path`, in place of any path given earlier.
    pub fn pause_while_exists(&self, path: PathBuf) {
        *self.state.pause_file.lock().unwrap_or_else(PoisonError::into_inner) = Some(path);
    }

    /// Makes starting workers depend on `turn`. With `None`, they may always start.
    pub fn set_turn(&self, turn: Option<Arc<dyn Turn>>) {
        *self.state.turn.lock().unwrap_or_else(PoisonError::into_inner) = turn;
    }

    /// Takes the right to start workers. If this returns false, the present run must end.
    pub fn take_turn(&self) -> bool {
        self.turn().is_none_or(|turn| turn.take())
    }

    fn turn(&self) -> Option<Arc<dyn Turn>> {
        self.state.turn.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Asks the work to end, as a signal does.
    pub fn interrupt(&self) {
        self.state.interrupted.store(true, Ordering::Relaxed);
    }

    /// Pauses or resumes the work. A pause by `vkwarm pause` is separate, and is not ended by this.
    pub fn set_paused(&self, paused: bool) {
        self.state.paused.store(paused, Ordering::Relaxed);
    }

    /// Sets whether more urgent work has replaced the present work, which must then end.
    pub fn supersede(&self, superseded: bool) {
        self.state.superseded.store(superseded, Ordering::Relaxed);
    }

    /// Whether a signal has asked the work to end.
    pub fn is_interrupted(&self) -> bool {
        self.state.interrupted.load(Ordering::Relaxed)
    }

    /// Whether the time for finishing after a signal is over. That time starts at the first call of
    /// this method after the signal.
    pub fn is_past_interrupt_timeout(&self) -> bool {
        self.is_interrupted()
            && self.state.interruption_noticed.get_or_init(Instant::now).elapsed()
                > INTERRUPT_TIMEOUT
    }

    /// The same control, for work that must be done even if the time budget is spent. Its waits for
    /// locks still end with the budget.
    pub fn ignoring_time_budget(&self) -> Self {
        Self { ignores_time_budget: true, ..self.clone() }
    }

    /// Whether the work should end because the time budget is spent.
    pub fn is_out_of_time(&self) -> bool {
        !self.ignores_time_budget && self.is_past_deadline()
    }

    /// Notes that a wait for a lock has been given up.
    pub(crate) fn give_up_on_lock(&self) {
        self.state.has_given_up_on_lock.store(true, Ordering::Relaxed);
    }

    /// Whether a signal or the time budget has ended a wait for a lock.
    pub(crate) fn has_given_up_on_lock(&self) -> bool {
        self.state.has_given_up_on_lock.load(Ordering::Relaxed)
    }

    /// Whether there is a time budget, and it is spent.
    pub(crate) fn is_past_deadline(&self) -> bool {
        self.state.deadline.get().is_some_and(|&deadline| Instant::now() >= deadline)
    }

    /// Whether the work should end, for any reason.
    pub fn must_stop(&self) -> bool {
        self.is_interrupted()
            || self.is_out_of_time()
            || self.state.superseded.load(Ordering::Relaxed)
            || self.turn().is_some_and(|turn| turn.is_lost())
    }

    /// Whether a pause is requested. Unlike [`Self::is_paused`], this is also true when the work
    /// must end.
    pub fn is_asked_to_pause(&self) -> bool {
        let pause_file = self.state.pause_file.lock().unwrap_or_else(PoisonError::into_inner);
        self.state.paused.load(Ordering::Relaxed)
            || pause_file.as_ref().is_some_and(|it| it.exists())
    }

    /// Whether the work should wait.
    pub fn is_paused(&self) -> bool {
        !self.must_stop() && self.is_asked_to_pause()
    }

    /// Runs `work` on a thread and returns its result, or `None` as soon as the work should end.
    /// The thread then runs on until the process exits, so `work` must be safe to cut off anywhere.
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

    /// Waits while the work is paused. Returns false if the work must end.
    pub fn wait_until_resumed(&self) -> bool {
        while self.is_paused() {
            std::thread::sleep(POLL_INTERVAL);
        }
        !self.must_stop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct LostTurn;

    impl Turn for LostTurn {
        fn take(&self) -> bool {
            false
        }

        fn is_lost(&self) -> bool {
            true
        }
    }

    #[test]
    fn each_reason_to_stop_reaches_clones_and_overrides_a_pause() {
        let reasons: [fn(&Control); 4] = [
            Control::interrupt,
            |control| control.set_time_budget(Duration::ZERO),
            |control| control.supersede(true),
            |control| control.set_turn(Some(Arc::new(LostTurn))),
        ];
        for stop in reasons {
            let control = Control::default();
            control.set_paused(true);
            assert!(control.is_paused() && !control.must_stop());
            stop(&control.clone());
            assert!(control.must_stop() && control.is_asked_to_pause() && !control.is_paused());
            assert!(!control.wait_until_resumed());
            assert_eq!(control.unless_stopped(|| 1), None);
        }
    }

    #[test]
    fn work_goes_on_once_it_is_no_longer_superseded_or_tied_to_a_lost_turn() {
        let control = Control::default();
        control.set_time_budget(Duration::MAX);
        control.supersede(true);
        control.set_turn(Some(Arc::new(LostTurn)));
        assert!(!control.take_turn());
        control.supersede(false);
        control.set_turn(None);
        assert!(control.take_turn());
        assert_eq!(control.unless_stopped(|| 1), Some(1));
    }
}

//! A command's place in the daemon's queue. Without a daemon, it always has the turn.

use std::{
    io::ErrorKind,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use vkwarm_platform::socket::Stream;
use vkwarm_protocol::{
    daemon::{Answer, WorkState},
    frame::{self, FrameError},
};
use vkwarm_store::{
    Context,
    control::{Control, POLL_INTERVAL, Turn},
};

use crate::notice::Notice;

/// How often the stance is repeated.
const PULSE: Duration = Duration::from_millis(500);
/// The daemon counts as gone once it has left this many unanswered. They are counted and not
/// timed, so that a stop of this process is not held against it.
const UNANSWERED: u32 = 6;
/// How long a run stands ready for the first answer, before it steps aside to wait.
const FIRST_ANSWER: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
struct State {
    /// Whether there is a daemon to ask.
    in_line: bool,
    /// Whether there has been anything to compile.
    wanted: bool,
    answer: Option<Answer>,
    /// Whether the present run has taken the turn.
    working: bool,
    /// Whether the present run must end for want of the turn.
    lost: bool,
}

impl State {
    fn may_work(&self) -> bool {
        !self.in_line || self.answer == Some(Answer::Go)
    }
}

/// The right to start workers.
#[derive(Debug, Default)]
pub struct QueueTurn {
    state: Mutex<State>,
    changed: Condvar,
}

/// Ends the conversation when dropped.
struct HangUp<'a>(&'a QueueTurn, &'a Stream);

impl Drop for HangUp<'_> {
    fn drop(&mut self) {
        self.0.change(|state| state.in_line = false);
        let _ = self.1.shutdown(std::net::Shutdown::Both);
    }
}

impl QueueTurn {
    /// Does `work`, during which the turn is for the daemon on `line` to give and take.
    pub fn during<T>(line: &Stream, control: &Control, work: impl FnOnce(&Self) -> T) -> T {
        let turn = Arc::new(Self::default());
        turn.change(|state| state.in_line = true);
        control.set_turn(Some(turn.clone()));
        let result = thread::scope(|scope| {
            scope.spawn(|| {
                let _hang_up = HangUp(&turn, line);
                turn.converse(line, || control.is_asked_to_pause())
            });
            let _hang_up = HangUp(&turn, line);
            work(&turn)
        });
        control.set_turn(None);
        result
    }

    /// Between two runs, waits for the turn and says why. False if the work must stop first.
    pub fn wait(&self, context: &Context) -> bool {
        self.change(|state| (state.working, state.lost) = (false, false));
        let mut said = None;
        while !context.control.must_stop() {
            let waited =
                self.changed.wait_timeout_while(self.state(), POLL_INTERVAL, |it| !it.may_work());
            let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            if state.may_work() {
                return true;
            }
            let answer = state.answer.clone();
            drop(state);
            if let Some(Answer::Behind(rank, name)) = &answer
                && answer != said
            {
                context.notify(Notice::WaitingInQueue(*rank, name.clone()));
                said = answer;
            }
        }
        false
    }

    /// Keeps the daemon and the state up to date with each other, until either side ends it.
    fn converse(&self, mut line: &Stream, is_paused: impl Fn() -> bool) -> Option<()> {
        drop(self.changed.wait_while(self.state(), |state| state.in_line && !state.wanted));
        line.set_read_timeout(Some(POLL_INTERVAL)).ok()?;
        let (mut said, mut said_at, mut unanswered) = (None, Instant::now(), 0);
        while unanswered <= UNANSWERED {
            let paused = is_paused();
            let state = Some(self.state()).filter(|state| state.in_line)?;
            let stance = WorkState { paused, working: state.working || state.may_work() };
            drop(state);
            if said.replace(stance) != Some(stance) || said_at.elapsed() >= PULSE {
                frame::write(&mut line, &stance).ok()?;
                (said_at, unanswered) = (Instant::now(), unanswered + 1);
            }
            match frame::read(&mut line) {
                Err(FrameError::Io(error)) if error.kind() == ErrorKind::WouldBlock => {}
                heard => {
                    let answer = heard.ok()??;
                    unanswered = 0;
                    self.change(|state| {
                        state.lost |= state.working && answer != Answer::Go;
                        state.answer = Some(answer);
                    });
                }
            }
        }
        None
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.changed.notify_all();
    }
}

impl Turn for QueueTurn {
    /// Takes the turn for the present run, which has found work. If it is not to be had, the run
    /// must end, so that it holds nothing while it [waits](Self::wait).
    fn take(&self) -> bool {
        self.change(|state| state.wanted = true);
        let is_open = |state: &mut State| state.in_line && state.answer.is_none();
        let waited = self.changed.wait_timeout_while(self.state(), FIRST_ANSWER, is_open);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let is_free = state.may_work();
        state.working |= is_free;
        state.lost |= state.in_line && !is_free;
        !state.lost
    }

    /// Whether the present run must end for want of the turn.
    fn is_lost(&self) -> bool {
        self.state().lost
    }
}

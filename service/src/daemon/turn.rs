//! A command's place in the daemon's queue. Without a daemon, it always has the turn.

use std::{
    io::ErrorKind,
    net::Shutdown,
    os::unix::net::UnixStream,
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use vkwarm_protocol::{
    daemon::{Answer, Rank, Stance},
    frame::{self, FrameError},
};

use crate::{control::TICK, report::say};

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
pub struct Turn {
    state: Mutex<State>,
    changed: Condvar,
}

/// Ends the conversation when dropped.
struct HangUp<'a>(&'a Turn, &'a UnixStream);

impl Drop for HangUp<'_> {
    fn drop(&mut self) {
        self.0.change(|state| state.in_line = false);
        let _ = self.1.shutdown(Shutdown::Both);
    }
}

impl Turn {
    /// Does `work`, during which the turn is for the daemon on `line` to give and take.
    pub fn shared<T>(
        &self,
        line: &UnixStream,
        is_paused: impl Fn() -> bool + Send,
        work: impl FnOnce() -> T,
    ) -> T {
        self.change(|state| state.in_line = true);
        let result = thread::scope(|scope| {
            scope.spawn(move || {
                let _hang_up = HangUp(self, line);
                self.converse(line, is_paused)
            });
            let _hang_up = HangUp(self, line);
            work()
        });
        *self.state() = State::default();
        result
    }

    /// Takes the turn for the present run, which has found work. If it is not to be had, the run
    /// must end, so that it holds nothing while it [waits](Self::wait).
    pub fn take(&self) -> bool {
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
    pub fn is_lost(&self) -> bool {
        self.state().lost
    }

    /// Between two runs, waits for the turn and says why. False if `must_stop` came first.
    pub fn wait(&self, must_stop: impl Fn() -> bool) -> bool {
        self.change(|state| (state.working, state.lost) = (false, false));
        let mut said = None;
        while !must_stop() {
            let waited = self.changed.wait_timeout_while(self.state(), TICK, |it| !it.may_work());
            let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            if state.may_work() {
                return true;
            }
            let why = state.answer.as_ref().and_then(reason);
            drop(state);
            if why.is_some() && why != said {
                why.iter().for_each(say::note);
                said = why;
            }
        }
        false
    }

    /// Keeps the daemon and the state up to date with each other, until either side ends it.
    fn converse(&self, mut line: &UnixStream, is_paused: impl Fn() -> bool) -> Option<()> {
        drop(self.changed.wait_while(self.state(), |state| state.in_line && !state.wanted));
        line.set_read_timeout(Some(TICK)).ok()?;
        let (mut said, mut said_at, mut unanswered) = (None, Instant::now(), 0);
        while unanswered <= UNANSWERED {
            let paused = is_paused();
            let state = Some(self.state()).filter(|state| state.in_line)?;
            let stance = Stance { paused, working: state.working || state.may_work() };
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

fn reason(answer: &Answer) -> Option<String> {
    let Answer::Behind(rank, name) = answer else { return None };
    Some(match rank {
        Rank::Launch => format!("waiting in the daemon's queue: the launch of {name} goes first"),
        Rank::User => format!("waiting in the daemon's queue: {name} is being compiled"),
    })
}

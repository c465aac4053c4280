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

/// How often the command's state is sent to the daemon while it does not change.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);
/// The daemon counts as gone once it has left more than this many messages unanswered. They are
/// counted and not timed, so that suspending this process does not make the daemon seem silent.
const MAX_UNANSWERED: u32 = 6;
/// How long a run waits for the daemon's first answer before it ends and waits in the queue.
const FIRST_ANSWER_TIMEOUT: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
struct State {
    /// Whether the connection to the daemon is open.
    is_connected: bool,
    /// Whether a run has found anything to compile. The turn is not asked for until then.
    wanted: bool,
    answer: Option<Answer>,
    /// Whether the present run has taken the turn.
    working: bool,
    /// Whether the present run must end for want of the turn.
    lost: bool,
}

impl State {
    fn may_work(&self) -> bool {
        !self.is_connected || self.answer == Some(Answer::Go)
    }
}

/// The right to start workers.
#[derive(Debug, Default)]
pub struct QueueTurn {
    state: Mutex<State>,
    changed: Condvar,
}

/// Closes the connection to the daemon when dropped.
struct DisconnectGuard<'a>(&'a QueueTurn, &'a Stream);

impl Drop for DisconnectGuard<'_> {
    fn drop(&mut self) {
        self.0.change(|state| state.is_connected = false);
        let _ = self.1.shutdown(std::net::Shutdown::Both);
    }
}

impl QueueTurn {
    /// Calls `work`, during which the daemon on `connection` gives and withdraws the turn.
    pub fn during<T>(connection: &Stream, control: &Control, work: impl FnOnce(&Self) -> T) -> T {
        let turn = Arc::new(Self::default());
        turn.change(|state| state.is_connected = true);
        control.set_turn(Some(turn.clone()));
        let result = thread::scope(|scope| {
            scope.spawn(|| {
                let _disconnect = DisconnectGuard(&turn, connection);
                turn.exchange_messages(connection, || control.is_asked_to_pause())
            });
            let _disconnect = DisconnectGuard(&turn, connection);
            work(&turn)
        });
        control.set_turn(None);
        result
    }

    /// Between two runs, waits for the turn and tells the user which work is ahead. Returns false
    /// if the work must stop first.
    pub fn wait(&self, context: &Context) -> bool {
        self.change(|state| (state.working, state.lost) = (false, false));
        let mut last_shown = None;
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
                && answer != last_shown
            {
                context.notify(Notice::WaitingInQueue(*rank, name.clone()));
                last_shown = answer;
            }
        }
        false
    }

    /// Sends the command's state to the daemon and stores its answers, until either side closes the
    /// connection.
    fn exchange_messages(
        &self,
        mut connection: &Stream,
        is_paused: impl Fn() -> bool,
    ) -> Option<()> {
        drop(self.changed.wait_while(self.state(), |state| state.is_connected && !state.wanted));
        connection.set_read_timeout(Some(POLL_INTERVAL)).ok()?;
        let (mut last_sent, mut sent_at, mut unanswered) = (None, Instant::now(), 0);
        while unanswered <= MAX_UNANSWERED {
            let paused = is_paused();
            let state = Some(self.state()).filter(|state| state.is_connected)?;
            let work_state = WorkState { paused, working: state.working || state.may_work() };
            drop(state);
            if last_sent.replace(work_state) != Some(work_state)
                || sent_at.elapsed() >= HEARTBEAT_INTERVAL
            {
                frame::write(&mut connection, &work_state).ok()?;
                (sent_at, unanswered) = (Instant::now(), unanswered + 1);
            }
            match frame::read(&mut connection) {
                Err(FrameError::Io(error)) if error.kind() == ErrorKind::WouldBlock => {}
                received => {
                    let answer = received.ok()??;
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
        let is_open = |state: &mut State| state.is_connected && state.answer.is_none();
        let waited = self.changed.wait_timeout_while(self.state(), FIRST_ANSWER_TIMEOUT, is_open);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let is_free = state.may_work();
        state.working |= is_free;
        state.lost |= state.is_connected && !is_free;
        !state.lost
    }

    /// Whether the present run must end for want of the turn.
    fn is_lost(&self) -> bool {
        self.state().lost
    }
}

//! What a transfer shows, and what can pause or end it.

use std::{
    cell::{Cell, RefCell},
    path::PathBuf,
    time::{Duration, Instant},
};

use vkwarm_bundle::{RetryPolicy, Traffic, Watcher};
use vkwarm_store::{
    Context,
    control::POLL_INTERVAL,
    events::{Progress, Total},
    free_space::{self, NoRoom},
};

use crate::{error::Error, notice::Notice};

/// How much a transfer puts up with where nobody is waiting to play.
pub const DEFAULT_RETRY_POLICY: RetryPolicy =
    RetryPolicy { silence: Duration::from_secs(30), retries: 4 };

pub struct TransferWatcher<'a> {
    context: &'a Context,
    progress: RefCell<Option<Box<dyn Progress>>>,
    /// The bytes that the progress has been told of.
    shown: Cell<u64>,
    looked: Cell<Instant>,
    /// The folder that the transfer writes to, and why it had to stop doing so.
    filling: Option<PathBuf>,
    no_room: RefCell<Option<NoRoom>>,
}

impl<'a> TransferWatcher<'a> {
    pub fn new(context: &'a Context) -> Self {
        let (progress, shown, filling, no_room) = Default::default();
        Self { context, progress, shown, looked: Cell::new(Instant::now()), filling, no_room }
    }

    /// One that shows the bytes of a push, whose total is not known before its end.
    pub fn pushing(self) -> Self {
        self.progress.replace(Some(self.context.events.begin("pushing", Total::Unknown)));
        self
    }

    /// One that stops the transfer before it fills the disk of `folder`.
    pub fn filling(self, folder: PathBuf) -> Self {
        Self { filling: Some(folder), ..self }
    }

    /// What to report for a transfer that ended with `error`.
    pub fn explain(&self, error: vkwarm_bundle::Error) -> Error {
        self.no_room.take().map_or(error.into(), Error::from)
    }

    /// Takes the progress away.
    pub fn end(&self) {
        self.progress.take();
    }
}

impl Watcher for TransferWatcher<'_> {
    fn go_on(&self, traffic: Traffic) -> bool {
        let moved = traffic.bytes_sent + traffic.bytes_received;
        let more = moved - self.shown.replace(moved);
        let mut progress = self.progress.borrow_mut();
        progress.iter().filter(|_| more > 0).for_each(|progress| progress.advance(more));
        let check_room = |folder| free_space::to_go_on(folder, &self.context.config);
        if let Some(Err(full)) = self.filling.as_deref().filter(|_| more > 0).map(check_room) {
            self.no_room.replace(Some(full));
            return false;
        }
        // It is asked for each record, and looking for a pause takes a system call.
        if self.looked.get().elapsed() < POLL_INTERVAL {
            return !self.context.control.must_stop();
        }
        self.looked.set(Instant::now());
        progress.iter_mut().for_each(|progress| progress.tick());
        self.context.control.may_go_on()
    }

    fn expect(&self, bytes: u64) {
        self.progress.replace(
            (bytes > 0).then(|| self.context.events.begin("pulling", Total::Bytes(bytes))),
        );
    }

    fn retrying(&self, error: &vkwarm_bundle::Error) {
        self.context.notify(Notice::Retrying(error.to_string()));
    }
}

//! Showing a transfer's progress, and pausing or ending it on request or when the disk fills.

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

/// The timeout and retries of a transfer that no player is waiting for.
pub const DEFAULT_RETRY_POLICY: RetryPolicy =
    RetryPolicy { silence: Duration::from_secs(30), retries: 4 };

pub struct TransferWatcher<'a> {
    context: &'a Context,
    progress: RefCell<Option<Box<dyn Progress>>>,
    /// The bytes that the progress display has counted so far.
    shown: Cell<u64>,
    /// When the watcher last checked for a pause.
    pause_checked_at: Cell<Instant>,
    /// The folder that the transfer writes to, whose free space is checked.
    filling: Option<PathBuf>,
    /// The lack of space that stopped the transfer, if any.
    no_room: RefCell<Option<NoRoom>>,
}

impl<'a> TransferWatcher<'a> {
    /// A watcher that shows nothing until a download's size is known.
    pub fn new(context: &'a Context) -> Self {
        let (progress, shown, filling, no_room) = Default::default();
        Self {
            context,
            progress,
            shown,
            pause_checked_at: Cell::new(Instant::now()),
            filling,
            no_room,
        }
    }

    /// Makes the watcher show the bytes of a push, whose total is not known before its end.
    pub fn pushing(self) -> Self {
        self.progress.replace(Some(self.context.events.begin("pushing", Total::Unknown)));
        self
    }

    /// Makes the watcher stop the transfer before it fills the disk of `folder`.
    pub fn filling(self, folder: PathBuf) -> Self {
        Self { filling: Some(folder), ..self }
    }

    /// The error to report for a transfer that ended with `error`: lack of space, if that stopped
    /// it.
    pub fn explain(&self, error: vkwarm_bundle::Error) -> Error {
        self.no_room.take().map_or(error.into(), Error::from)
    }

    /// Removes the progress display.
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
        let check_room = |folder| free_space::check_reserve(folder, &self.context.config);
        if let Some(Err(full)) = self.filling.as_deref().filter(|_| more > 0).map(check_room) {
            self.no_room.replace(Some(full));
            return false;
        }
        // This is called for each record and checking for a pause takes a system call, so that is
        // done rarely.
        if self.pause_checked_at.get().elapsed() < POLL_INTERVAL {
            return !self.context.control.must_stop();
        }
        self.pause_checked_at.set(Instant::now());
        progress.iter_mut().for_each(|progress| progress.tick());
        self.context.control.wait_until_resumed()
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

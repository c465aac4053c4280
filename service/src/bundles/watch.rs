//! What a transfer shows, and what can pause or end it.

use std::{
    cell::{Cell, RefCell},
    path::PathBuf,
    time::{Duration, Instant},
};

use vkwarm_bundle::{Patience, Traffic, Watcher};

use crate::{
    control::{Control, TICK},
    disk::space::{self, NoRoom},
    error::Error,
    report::{
        progress::{Progress, Style},
        say,
    },
    units,
};

/// How much a transfer puts up with where nobody is waiting to play.
pub const PATIENT: Patience = Patience { silence: Duration::from_secs(30), retries: 4 };

/// How long to keep trying.
#[derive(Clone, Debug, clap::Args)]
pub struct TransferFlags {
    /// Give up a request when next to nothing has come for this long [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = units::positive_seconds)]
    timeout: Option<Duration>,
    /// How often to repeat a request that failed
    #[arg(long, value_name = "N", default_value_t = PATIENT.retries)]
    retries: u8,
}

impl TransferFlags {
    pub fn patience(&self) -> Patience {
        Patience { silence: self.timeout.unwrap_or(PATIENT.silence), retries: self.retries }
    }
}

pub struct Watch<'a> {
    control: &'a Control,
    style: Style,
    progress: RefCell<Option<Progress>>,
    /// The bytes that the progress has been told of.
    shown: Cell<u64>,
    looked: Cell<Instant>,
    /// The folder that the transfer writes to, and why it had to stop doing so.
    filling: Option<PathBuf>,
    no_room: RefCell<Option<NoRoom>>,
}

impl<'a> Watch<'a> {
    pub fn new(control: &'a Control, style: Style) -> Self {
        let (progress, shown, filling, no_room) = Default::default();
        Self {
            control,
            style,
            progress,
            shown,
            looked: Cell::new(Instant::now()),
            filling,
            no_room,
        }
    }

    /// One that shows the bytes of a push, whose total is not known before its end.
    pub fn pushing(self) -> Self {
        self.progress.replace(Some(Progress::open_ended(self.style, "pushing")));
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

impl Watcher for Watch<'_> {
    fn go_on(&self, traffic: Traffic) -> bool {
        let moved = traffic.bytes_sent + traffic.bytes_received;
        let more = moved - self.shown.replace(moved);
        let mut progress = self.progress.borrow_mut();
        progress.iter().filter(|_| more > 0).for_each(|progress| progress.advance(more));
        if let Some(Err(full)) = self.filling.as_deref().filter(|_| more > 0).map(space::to_go_on) {
            self.no_room.replace(Some(full));
            return false;
        }
        // It is asked for each record, and looking for a pause takes a system call.
        if self.looked.get().elapsed() < TICK {
            return !self.control.must_stop();
        }
        self.looked.set(Instant::now());
        progress.iter_mut().for_each(Progress::tick);
        self.control.may_go_on()
    }

    fn expect(&self, bytes: u64) {
        self.progress
            .replace((bytes > 0).then(|| Progress::of_bytes(self.style, "pulling", bytes)));
    }

    fn retrying(&self, error: &vkwarm_bundle::Error) {
        say::warning(format_args!("{error}; trying again"));
    }
}

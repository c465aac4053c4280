//! Progress as a desktop notification, for work that a launcher or the daemon has started.

use std::{
    sync::mpsc::{self, Receiver, SyncSender},
    thread,
    time::{Duration, Instant},
};

use indicatif::{HumanCount, HumanDuration, ProgressBar};
use vkwarm_platform::notification::ProgressNotification;
use vkwarm_store::events::Progress;

const UPDATE_INTERVAL: Duration = Duration::from_secs(1);
/// How long the end of a task waits for its notification to close.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(200);

/// Which tasks get a notification.
#[derive(Clone, Debug)]
pub struct NotificationRule {
    /// The notification's heading.
    pub summary: String,
    /// A task that ends sooner than this gets none.
    pub delay: Duration,
}

/// Shows a task's progress on the desktop, and passes it on to another display.
pub struct Notified {
    inner: Box<dyn Progress>,
    /// It is never drawn, and computes the time left.
    bar: ProgressBar,
    next_update: Instant,
    /// The way to a thread, so that a desktop which does not answer holds up no work.
    updates: Option<SyncSender<(String, u8)>>,
    closed: Receiver<()>,
}

impl Notified {
    pub fn new(inner: Box<dyn Progress>, total: u64, rule: NotificationRule) -> Self {
        let ((updates, received), (on_close, closed)) =
            (mpsc::sync_channel::<(String, u8)>(1), mpsc::channel());
        let _ = thread::Builder::new().spawn(move || {
            let mut notification = ProgressNotification::default();
            received
                .iter()
                .all(|(body, percent)| notification.show("vkwarm", &rule.summary, &body, percent));
            drop((notification, on_close));
        });
        let bar = ProgressBar::hidden();
        bar.set_length(total);
        Self {
            inner,
            bar,
            next_update: Instant::now() + rule.delay,
            updates: Some(updates),
            closed,
        }
    }
}

impl Progress for Notified {
    fn advance(&self, by: u64) {
        self.bar.inc(by);
        self.inner.advance(by);
    }

    fn skip(&self, by: u64) {
        if by > 0 {
            self.bar.inc(by);
            self.bar.reset_eta();
        }
        self.inner.skip(by);
    }

    fn set_paused(&self, paused: bool) {
        self.inner.set_paused(paused);
    }

    fn tick(&mut self) {
        self.inner.tick();
        if let Some(updates) = self.updates.as_ref().filter(|_| Instant::now() >= self.next_update)
        {
            self.next_update = Instant::now() + UPDATE_INTERVAL;
            let (done, total) = (self.bar.position(), self.bar.length().unwrap_or(0).max(1));
            let mut body = format!("{} of {} pipelines", HumanCount(done), HumanCount(total));
            if self.bar.per_sec() >= 1.0 {
                body += &format!(", {} left", HumanDuration(self.bar.eta()));
            }
            let _ = updates.try_send((body, (done.min(total) * 100 / total) as u8));
        }
    }
}

impl Drop for Notified {
    fn drop(&mut self) {
        self.updates = None;
        let _ = self.closed.recv_timeout(CLOSE_TIMEOUT);
    }
}

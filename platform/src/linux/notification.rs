//! Notifications, through the session bus. Each call waits for the desktop's answer.

use notify_rust::{Hint, Notification, NotificationHandle, Urgency};

/// A notification goes by itself this long after its last update, in case this process is killed.
const TIMEOUT_MILLISECONDS: i32 = 10_000;

/// One notification that is updated in place. Dropping it closes it.
#[derive(Default)]
pub struct ProgressNotification(Option<NotificationHandle>);

impl ProgressNotification {
    /// Shows or updates it, and returns whether there is a desktop that took it. `summary` is shown as
    /// it is, while a desktop may read markup in `body`.
    pub fn show(&mut self, sender: &str, summary: &str, body: &str, percent: u8) -> bool {
        let mut next = Notification::new();
        next.appname(sender).summary(summary).body(body).timeout(TIMEOUT_MILLISECONDS);
        next.urgency(Urgency::Low).hint(Hint::Transient(true));
        next.hint(Hint::CustomInt("value".into(), percent.into()));
        if let Some(shown) = &self.0 {
            next.id(shown.id());
        }
        self.0 = next.show().ok();
        self.0.is_some()
    }
}

impl Drop for ProgressNotification {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(NotificationHandle::close);
    }
}

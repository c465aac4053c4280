//! Shows the events of a command on standard error.

use vkwarm_store::events::{Event, Message, Progress, Sink, Total};

use super::{
    notification::{NotificationRule, Notified},
    print,
    progress::{ProgressDisplay, ProgressStyle},
};

/// The sink of the `vkwarm` executable.
pub struct Terminal {
    pub style: ProgressStyle,
    /// With this, compiling is shown on the desktop too.
    pub notification: Option<NotificationRule>,
}

impl Sink for Terminal {
    fn send(&self, event: &dyn Event) {
        let Message { is_warning, lines } = event.message();
        lines.iter().for_each(if is_warning { print::warning } else { print::note });
    }

    fn begin(&self, task: &'static str, total: Total) -> Box<dyn Progress> {
        let display = Box::new(ProgressDisplay::new(self.style, task, total));
        match (&self.notification, total) {
            (Some(rule), Total::Items(items)) if task == "compiling" => {
                Box::new(Notified::new(display, items, rule.clone()))
            }
            _ => display,
        }
    }
}

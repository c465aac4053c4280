//! Shows the events of a command on standard error.

use vkwarm_store::events::{Event, Message, Progress, Sink, Total};

use super::{
    print,
    progress::{ProgressDisplay, ProgressStyle},
};

/// The sink of the `vkwarm` executable, which shows progress in this style.
pub struct Terminal(pub ProgressStyle);

impl Sink for Terminal {
    fn send(&self, event: &dyn Event) {
        let Message { is_warning, lines } = event.message();
        lines.iter().for_each(if is_warning { print::warning } else { print::note });
    }

    fn begin(&self, task: &'static str, total: Total) -> Box<dyn Progress> {
        Box::new(ProgressDisplay::new(self.0, task, total))
    }
}

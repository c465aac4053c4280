//! Whether the battery holds a launch's warm-up back.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use vkwarm_platform::machine;
use vkwarm_store::Context;

use crate::notice::Notice;

/// How often the power supply is read. Reading a battery can take its firmware some milliseconds.
const READ_INTERVAL: Duration = Duration::from_secs(2);

/// The last reading of the power supply.
pub struct Battery<'a> {
    system_root: &'a Path,
    context: &'a Context,
    read_at: Option<Instant>,
    holds: bool,
}

impl<'a> Battery<'a> {
    pub fn new(system_root: &'a Path, context: &'a Context) -> Self {
        Self { system_root, context, read_at: None, holds: false }
    }

    /// Whether the machine runs on its battery, and the configuration forbids a warm-up then. The
    /// user is told each time that this begins.
    pub fn holds_warm_up(&mut self) -> bool {
        let is_due = self.read_at.is_none_or(|then| then.elapsed() >= READ_INTERVAL);
        if is_due && !self.context.config.launch.on_battery {
            let holds = machine::is_on_battery(self.system_root);
            if holds && !self.holds {
                self.context.notify(Notice::WarmUpOnBattery);
            }
            (self.read_at, self.holds) = (Some(Instant::now()), holds);
        }
        self.holds
    }
}

//! The home, configuration, environment, event sink and control that each step of a command is
//! given.

use std::sync::Arc;

use vkwarm_protocol::home::NoHome;

use crate::{
    config::Config,
    control::Control,
    error::Result,
    events::{Discard, Event, Sink, Tolerated},
    home::Home,
    startup::Startup,
};

/// What the steps of one command share. Clones send to the same sink and obey the same control.
#[derive(Clone)]
pub struct Context {
    /// The user's folders, if the environment names any.
    pub home: Option<Home>,
    /// The user's configuration, or else the defaults.
    pub config: Config,
    /// Whether defaults stand in for some or all of a configuration file that has a mistake.
    pub is_config_unusable: bool,
    /// What the process was started with.
    pub startup: Arc<Startup>,
    /// Where events and progress go.
    pub events: Arc<dyn Sink>,
    /// What can pause or end the work.
    pub control: Control,
}

impl Context {
    /// A context with the default configuration and no variables, which discards its events.
    pub fn silent(home: Option<Home>) -> Self {
        let (config, startup, control) = Default::default();
        Self {
            home,
            config,
            is_config_unusable: false,
            startup,
            events: Arc::new(Discard),
            control,
        }
    }

    /// The user's folders, for work that cannot do without them.
    pub fn home(&self) -> Result<&Home> {
        Ok(self.home.as_ref().ok_or(NoHome)?)
    }

    /// The same context, for work that a signal stops and a spent time budget does not.
    pub fn ignoring_time_budget(&self) -> Self {
        Self { control: self.control.ignoring_time_budget(), ..self.clone() }
    }

    /// The same context, for work that is paused and ended apart from the rest.
    pub fn with_own_control(&self) -> Self {
        Self { control: Control::default(), ..self.clone() }
    }

    /// Sends an event.
    pub fn notify(&self, event: impl Event) {
        self.events.send(&event);
    }

    /// Reports an error after which the work goes on.
    pub fn warn(&self, error: impl std::error::Error) {
        self.notify(Tolerated(error));
    }

    /// The value in `result`. An error is reported, and the work goes on.
    pub fn or_warn<T>(&self, result: Result<T, impl std::error::Error>) -> Option<T> {
        result.map_err(|error| self.warn(error)).ok()
    }
}

//! Pulling unasked, before compiling, for an app that has been given an address.

use std::{collections::BTreeSet, sync::Mutex, time::Duration};

use vkwarm_bundle::Patience;
use vkwarm_recipe::Hash;

use super::{
    outcome::Outcome,
    pull::{Request, narrow_driver, pull},
    settings::Settings,
    watch::PATIENT,
};
use crate::{
    control::Control,
    driver::Driver,
    error::Result,
    home::Cache,
    report::{progress::Style, say},
};

/// Who is kept waiting by a server that does not answer.
#[derive(Clone, Copy, Debug)]
pub enum Urgency {
    /// The user, before the program starts.
    Launch,
    /// The warm-up of a running program.
    WarmUp,
    /// Nobody.
    Idle,
}

impl Urgency {
    fn patience(self) -> Patience {
        match self {
            Self::Launch => Patience { silence: Duration::from_secs(2), retries: 0 },
            Self::WarmUp => Patience { silence: Duration::from_secs(3), retries: 1 },
            Self::Idle => PATIENT,
        }
    }
}

/// An app's address. The default has none, and pulls nothing.
#[derive(Default)]
pub struct Subscription {
    request: Option<Request>,
    /// The stamps whose pull has run to its end, for good or ill.
    tried: Mutex<BTreeSet<Hash>>,
}

impl Subscription {
    /// That of the app whose cache this is. Settings that cannot be read give a warning.
    pub fn of(cache: &Cache, urgency: Urgency) -> Self {
        let request = |app: &str| -> Result<Option<Request>> {
            let settings = Settings::load()?;
            Ok(settings.address_of(app)?.map(|address| Request {
                address,
                trusted: settings.trusted_for(app),
                patience: urgency.patience(),
                allow_older: false,
                restore: false,
            }))
        };
        let request = cache.app.as_deref().map_or(Ok(None), request);
        Self {
            request: request.inspect_err(|it| say::warning(it)).unwrap_or(None),
            ..Self::default()
        }
    }

    /// Whether there is anywhere to pull from.
    pub fn is_active(&self) -> bool {
        self.request.is_some()
    }

    /// Pulls for `driver`, once. Whatever goes wrong is only a warning, as compiling comes next.
    pub fn pull(&self, cache: &Cache, driver: &Driver, control: &Control, style: Style) {
        let mut tried = self.tried.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let stamp = driver.stamp().id();
        let Some(request) = self.request.as_ref().filter(|_| !tried.contains(&stamp)) else {
            return;
        };
        let pulled = pull(cache, driver.known_stamp(), request, control, style);
        match &pulled {
            Ok(pulled) if pulled.outcome == Outcome::Current => {}
            Ok(pulled) => pulled.lines().iter().for_each(say::note),
            Err(_) if control.must_stop() => return,
            Err(error) => say::warning(format_args!("nothing was pulled: {error}")),
        }
        tried.insert(stamp);
        drop(tried);
        if let Some(narrow) = pulled.ok().and_then(|_| narrow_driver(cache, driver, control)) {
            self.pull(cache, &narrow, control, style);
        }
    }
}

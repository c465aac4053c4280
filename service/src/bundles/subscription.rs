//! The automatic pull before compiling, for an app that has a URL.

use std::{
    collections::BTreeSet,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use vkwarm_bundle::RetryPolicy;
use vkwarm_coordinator::driver::Driver;
use vkwarm_recipe::Hash;
use vkwarm_store::{Cache, Context};

use super::{
    bundles_toml::Settings,
    outcome::Outcome,
    pull::{Request, bits32_driver, pull},
    transfer_watcher::DEFAULT_RETRY_POLICY,
};
use crate::{
    error::{Error, Result},
    notice::Notice,
};

/// Who would be kept waiting by a server that does not answer. It decides the timeout and the
/// retries.
#[derive(Clone, Copy, Debug)]
pub enum Urgency {
    /// The user, who waits for the program to start.
    Launch,
    /// The warm-up of a running program.
    WarmUp,
    /// Nobody: the daemon is pulling in the background.
    Idle,
}

impl Urgency {
    fn retry_policy(self) -> RetryPolicy {
        match self {
            Self::Launch => RetryPolicy { silence: Duration::from_secs(2), retries: 0 },
            Self::WarmUp => RetryPolicy { silence: Duration::from_secs(3), retries: 1 },
            Self::Idle => DEFAULT_RETRY_POLICY,
        }
    }
}

/// The automatic pulls of one app. The default has no address, and pulls nothing.
#[derive(Default)]
pub struct Subscription {
    request: Option<Request>,
    /// Whether the URL is the one for all apps, which has nothing for most of them.
    is_default: bool,
    /// The stamps whose pull has succeeded or failed. A pull that was stopped is tried again.
    tried: Mutex<BTreeSet<Hash>>,
    has_met_outage: AtomicBool,
}

impl Subscription {
    /// The subscription of the app that owns `cache`. Settings that cannot be read give a warning.
    pub fn of(cache: &Cache, urgency: Urgency, context: &Context) -> Self {
        let request = |app: &str| -> Result<Self> {
            let settings = Settings::load(context.home()?)?;
            let is_default = settings.own_url(app).is_none();
            let address = settings.address_of(app)?;
            // With no key, the catalogue would learn of the app and could give it nothing.
            let address = address.filter(|_| !is_default || !settings.trusted_for(app).is_empty());
            let request = address.map(|address| Request {
                address,
                trusted: settings.trusted_for(app),
                retry_policy: urgency.retry_policy(),
                allow_older: false,
                restore: false,
            });
            Ok(Self { request, is_default, ..Self::default() })
        };
        cache.app.as_deref().and_then(|app| context.or_warn(request(app))).unwrap_or_default()
    }

    /// Whether the app has a URL to pull from.
    pub fn is_active(&self) -> bool {
        self.request.is_some()
    }

    /// Whether the URL is the one for all apps.
    pub fn is_default(&self) -> bool {
        self.is_default
    }

    /// Whether a pull has found the server unavailable.
    pub fn has_met_outage(&self) -> bool {
        self.has_met_outage.load(Relaxed)
    }

    /// Pulls for `driver`, once. Whatever goes wrong is only a warning, as compiling comes next.
    pub fn pull(&self, cache: &Cache, driver: &Driver, context: &Context) {
        let mut tried = self.tried.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let stamp = driver.stamp().id();
        let Some(request) = self.request.as_ref().filter(|_| !tried.contains(&stamp)) else {
            return;
        };
        let pulled = pull(cache, driver.known_stamp(), request, context);
        let has_worked = pulled.is_ok();
        self.has_met_outage.fetch_or(
            matches!(pulled, Err(Error::Bundle(vkwarm_bundle::Error::Outage { .. }))),
            Relaxed,
        );
        match pulled {
            Ok(pulled) if pulled.outcome == Outcome::Current => {}
            Ok(pulled) => context.notify(Notice::Summary(pulled.lines())),
            Err(_) if context.control.must_stop() => return,
            Err(Error::Bundle(vkwarm_bundle::Error::NoBundle { .. })) if self.is_default => {}
            Err(error) => context.notify(Notice::NothingPulled(error)),
        }
        tried.insert(stamp);
        drop(tried);
        if let Some(bits32) = has_worked.then(|| bits32_driver(cache, driver, context)).flatten() {
            self.pull(cache, &bits32, context);
        }
    }
}

//! All that the layer keeps for one device.

use std::sync::{Arc, RwLock};

use vkwarm_cache_format::Variant;
use vkwarm_driver::Pipelines;
use vkwarm_protocol::launch::{DeviceReport, Settings};
use vkwarm_recipe::Hash;

use crate::{
    quick::{Quick, rules::Skip},
    scribe::{self, Event, Inbox},
    serve::Policy,
    session::Session,
    sync::held,
    thread_exit,
    watch::Tracker,
};

pub struct Device {
    pub pipelines: Arc<Pipelines>,
    pub policy: Policy,
    /// The variant that its results are stored under.
    pub described: Variant,
    /// That variant's id.
    pub variant: Hash,
    /// Its `shaderModuleIdentifierAlgorithmUUID`.
    pub algorithm: Hash,
    pub records: bool,
    pub tracker: Tracker,
    pub inbox: Arc<Inbox>,
    /// Where quick-first was asked for, its state or why this device cannot have it.
    pub quick_first: Option<Result<Arc<Quick>, Skip>>,
    session: RwLock<Arc<Session>>,
}

impl Device {
    /// Opens the cache and starts the scribe, whose reports begin as `report`.
    pub fn start(
        pipelines: Pipelines,
        policy: Policy,
        algorithm: Hash,
        report: DeviceReport,
        settings: &Settings,
    ) -> Option<Self> {
        let (session, variant) = (Session::new(settings), report.variant.id());
        let described = report.variant.clone();
        let records = !settings.no_record;
        let inbox = scribe::start(report, Arc::clone(&session), records).ok()?;
        let (tracker, session) = (Tracker::default(), RwLock::new(session));
        Some(Self {
            pipelines: Arc::new(pipelines),
            policy,
            described,
            variant,
            algorithm,
            records,
            tracker,
            inbox,
            quick_first: None,
            session,
        })
    }

    pub fn quick(&self) -> Option<&Quick> {
        self.quick_first.as_ref()?.as_deref().ok()
    }

    pub fn session(&self) -> Arc<Session> {
        thread_exit::postponed(|| held(self.session.read()).clone())
    }

    /// Moves to another cache, launch folder and tag.
    pub fn switch(&self, settings: &Settings) {
        let next = Session::new(settings);
        // The scribe hears of it before any thread can use it, and in the same order.
        let mut session = held(self.session.write());
        self.inbox.post(Event::Switch(Arc::clone(&next)), None);
        *session = next;
    }
}

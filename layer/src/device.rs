//! All that the layer keeps for one device.

use std::sync::{Arc, RwLock};

use vkwarm_cache_format::Variant;
use vkwarm_driver::Pipelines;
use vkwarm_protocol::launch::{DeviceReport, Settings};
use vkwarm_recipe::Hash;

use crate::{
    handle_tracker::HandleTracker,
    panics::ignore_poison,
    quick_first::QuickFirst,
    recorder::{self, Event, EventQueue},
    report::SkipReason,
    serve_policy::ServePolicy,
    session::Session,
    thread_exit,
};

pub struct Device {
    pub pipelines: Arc<Pipelines>,
    pub policy: ServePolicy,
    /// The variant that its results are stored under.
    pub variant: Variant,
    /// That variant's id.
    pub variant_id: Hash,
    /// Its `shaderModuleIdentifierAlgorithmUUID`.
    pub algorithm: Hash,
    pub records: bool,
    pub tracker: HandleTracker,
    pub queue: Arc<EventQueue>,
    /// Where quick-first was asked for, its state or why this device cannot have it.
    pub quick_first: Option<Result<Arc<QuickFirst>, SkipReason>>,
    session: RwLock<Arc<Session>>,
}

impl Device {
    /// Opens the cache and starts the scribe, whose reports begin as `report`.
    pub fn start(
        pipelines: Pipelines,
        policy: ServePolicy,
        algorithm: Hash,
        report: DeviceReport,
        settings: &Settings,
    ) -> Option<Self> {
        let (session, variant_id) = (Session::new(settings), report.variant.id());
        let variant = report.variant.clone();
        let records = !settings.no_record;
        let queue = recorder::start(report, Arc::clone(&session), records).ok()?;
        let (tracker, session) = (HandleTracker::default(), RwLock::new(session));
        Some(Self {
            pipelines: Arc::new(pipelines),
            policy,
            variant,
            variant_id,
            algorithm,
            records,
            tracker,
            queue,
            quick_first: None,
            session,
        })
    }

    pub fn quick(&self) -> Option<&QuickFirst> {
        self.quick_first.as_ref()?.as_deref().ok()
    }

    pub fn session(&self) -> Arc<Session> {
        thread_exit::postponed_during(|| ignore_poison(self.session.read()).clone())
    }

    /// Moves to another cache, launch folder and tag.
    pub fn switch(&self, settings: &Settings) {
        let next = Session::new(settings);
        // The scribe hears of it before any thread can use it, and in the same order.
        let mut session = ignore_poison(self.session.write());
        self.queue.post(Event::Switch(Arc::clone(&next)), None);
        *session = next;
    }
}

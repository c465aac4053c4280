//! All that the layer keeps for one device.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock, RwLock},
};

use vkwarm_cache_format::Variant;
use vkwarm_driver::Pipelines;
use vkwarm_protocol::launch::{AttemptCounter, DeviceReport, Settings};
use vkwarm_recipe::Hash;

use crate::{
    clock,
    handle_tracker::HandleTracker,
    lent_binaries::LentBinaries,
    load_ahead::LoadAhead,
    panics::ignore_poison,
    presents::{PresentReader, PresentSlot},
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
    /// The variant that this device's results are stored under.
    pub variant: Variant,
    /// The id of `variant`.
    pub variant_id: Hash,
    /// The device's `shaderModuleIdentifierAlgorithmUUID`.
    pub algorithm: Hash,
    /// Whether pipelines are recorded. `vkwarm run --no-record` turns this off.
    pub records: bool,
    pub tracker: HandleTracker,
    pub lent_binaries: LentBinaries,
    /// Whether the driver's own caches are off. It is found out when a shader object first needs it.
    pub is_caching_off: OnceLock<bool>,
    /// The queue to this device's recorder thread.
    pub queue: Arc<EventQueue>,
    /// The state of quick-first, or why this device cannot have it. `None` if it was not asked for,
    /// or if nothing is served on this device.
    pub quick_first: Option<Result<Arc<QuickFirst>, SkipReason>>,
    /// `None` if nothing is loaded ahead on this device.
    pub load_ahead: Option<Arc<LoadAhead>>,
    /// Where presents are noted. `None` if the device cannot present.
    pub presents: Option<&'static PresentSlot>,
    session: RwLock<Arc<Session>>,
    /// The cache that the program was launched with, and that launch's counter. An engine's session
    /// on the same cache belongs to the launch's report, and so adds to the same counter.
    launched_with: (Option<PathBuf>, Option<Arc<AttemptCounter>>),
}

impl Device {
    /// Opens the cache and starts the recorder thread. Each session's report starts as a copy of
    /// `report`.
    pub fn start(
        pipelines: Pipelines,
        policy: ServePolicy,
        algorithm: Hash,
        report: DeviceReport,
        settings: &Settings,
        presents: Option<PresentReader>,
    ) -> Option<Self> {
        // The clock starts here, so that no hook has to wait for another that starts it.
        clock::origin();
        let slot = presents.as_ref().map(PresentReader::slot);
        let attempts = settings.launch.as_deref().and_then(AttemptCounter::open).map(Arc::new);
        let (session, variant_id) = (Session::new(settings, attempts.clone()), report.variant.id());
        let variant = report.variant.clone();
        let records = !settings.no_record;
        let queue = recorder::start(report, Arc::clone(&session), records, presents).ok()?;
        let (tracker, session) = (HandleTracker::default(), RwLock::new(session));
        Some(Self {
            pipelines: Arc::new(pipelines),
            policy,
            variant,
            variant_id,
            algorithm,
            records,
            tracker,
            lent_binaries: LentBinaries::default(),
            is_caching_off: OnceLock::new(),
            queue,
            quick_first: None,
            load_ahead: None,
            presents: slot,
            session,
            launched_with: (settings.cache.clone(), attempts),
        })
    }

    /// The state of quick-first, if it is on for this device.
    pub fn quick(&self) -> Option<&QuickFirst> {
        self.quick_first.as_ref()?.as_deref().ok()
    }

    pub fn session(&self) -> Arc<Session> {
        thread_exit::postponed_during(|| ignore_poison(self.session.read()).clone())
    }

    /// Starts a new session, with the cache, launch folder and tag of `settings`.
    pub fn switch(&self, settings: &Settings) {
        let (cache, attempts) = &self.launched_with;
        let next = Session::new(settings, attempts.clone().filter(|_| settings.cache == *cache));
        // The event is posted under the lock, so the recorder thread gets it before any event of
        // the new session, and sees switches in the order in which they happened.
        let mut session = ignore_poison(self.session.write());
        self.queue.post(Event::Switch(Arc::clone(&next)), None);
        self.load_ahead.iter().for_each(|ahead| ahead.switch(Arc::clone(&next)));
        *session = next;
    }
}

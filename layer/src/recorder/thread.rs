//! The recorder thread's loop: it handles a device's events, and writes its part file and report.

use std::{
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use vkwarm_platform::signal;
use vkwarm_protocol::launch::DeviceReport;

use super::{
    event::{Event, Request},
    object_store::ObjectStore,
    part::{Flushed, PartRecorder},
    queue::EventQueue,
};
use crate::{
    panics::catch_panic,
    presents::PresentReader,
    report::{CreationStatus, ReportWriter},
    session::Session,
};

/// How often recordings are written to the part file, and a changed report to the launch folder.
const FLUSH_INTERVAL: Duration = Duration::from_millis(250);

/// Starts a device's recorder thread, and returns its queue. Each session's report starts as a copy
/// of `blank`.
pub fn start(
    blank: DeviceReport,
    session: Arc<Session>,
    records: bool,
    presents: Option<PresentReader>,
) -> io::Result<Arc<EventQueue>> {
    let queue = Arc::new(EventQueue::default());
    let thread_queue = Arc::clone(&queue);
    signal::spawn_thread_without_signals("vkwarm-layer", move || {
        session.queued_objects.map_pages();
        let reporter = ReportWriter::new(&blank, Arc::clone(&session));
        let part = PartRecorder::new(reporter.report(), Arc::clone(&session), records);
        RecorderThread {
            blank,
            session,
            records,
            store: ObjectStore::default(),
            part,
            reporter,
            presents,
        }
        .run(&thread_queue);
    })?;
    Ok(queue)
}

struct RecorderThread {
    blank: DeviceReport,
    session: Arc<Session>,
    records: bool,
    store: ObjectStore,
    part: PartRecorder,
    reporter: ReportWriter,
    presents: Option<PresentReader>,
}

impl RecorderThread {
    fn run(mut self, queue: &EventQueue) {
        let mut next_flush = Instant::now();
        loop {
            if Instant::now() >= next_flush {
                catch_panic(|| self.write_out(true));
                next_flush = Instant::now() + FLUSH_INTERVAL;
            }
            let batch = queue.collect(next_flush.saturating_duration_since(Instant::now()));
            self.reporter.add(&batch.counts);
            for (event, _reservation) in batch.events {
                let is_last = matches!(event, Event::Request(Request::Stop, _));
                catch_panic(|| self.handle(event));
                if is_last {
                    return;
                }
            }
        }
    }

    fn handle(&mut self, event: Event) {
        let Self { store, part, reporter, .. } = self;
        match event {
            Event::Object(hash, object) => part.object(hash, object, store),
            Event::StoredShader(hash) => part.stored_shader(hash, store),
            Event::Identifier { algorithm, identifier, shader } => {
                part.identifier(algorithm, identifier, shader);
            }
            Event::Pipeline(creation, bytes) => {
                reporter.count(&creation);
                if let (CreationStatus::KeyChanged(key), Some(identity)) =
                    (&creation.status, creation.identity)
                {
                    part.key_mismatch(identity, key);
                }
                if let (CreationStatus::Served | CreationStatus::FoundByDriver, Some(identity)) =
                    (&creation.status, creation.identity)
                {
                    part.served(identity);
                }
                if let Some((identity, bytes)) = creation.identity.zip(bytes) {
                    part.pipeline(identity, &creation, bytes, store);
                }
            }
            Event::Rejected(identity) => part.withdraw(identity),
            Event::Named { pipeline, name } => {
                if let Some((identity, kind)) = reporter.name(pipeline, &name) {
                    part.name(identity, kind, &name);
                }
            }
            Event::Switch(session) => self.switch(session),
            Event::Request(Request::Drain, answer) => drop(answer.send(true)),
            Event::Request(request, answer) => {
                if request != Request::Flush {
                    reporter.finish();
                }
                self.write_out(false);
                let _ = answer.send(self.reporter.take_is_complete());
            }
        }
    }

    fn switch(&mut self, session: Arc<Session>) {
        session.queued_objects.map_pages();
        self.reporter.finish();
        self.write_out(false);
        self.reporter = ReportWriter::new(&self.blank, Arc::clone(&session));
        self.part = PartRecorder::new(self.reporter.report(), Arc::clone(&session), self.records);
        self.session = session;
        self.write_out(false);
    }

    /// Refreshes the cache, then writes the part file and the report. The part file goes first, so
    /// that whoever reads a count in the report can merge what it counts. `may_wait` allows a sync
    /// to disk, and is false when a thread of the program is waiting.
    fn write_out(&mut self, may_wait: bool) {
        self.store.keep_cache_open(&self.session);
        if let Some(cache) = &self.session.cache {
            cache.refresh();
            cache.snapshot().iter().for_each(|snapshot| snapshot.preload());
        }
        self.store.keep_cache_open(&self.session);
        let Flushed { counts, unwritten } = self.part.flush(may_wait);
        self.reporter.add(&counts);
        self.reporter.set_unwritten(unwritten);
        self.presents.iter_mut().for_each(|presents| self.reporter.add_presents(presents));
        self.reporter.write();
    }
}

//! The thread that writes a device's recordings and reports, so that the program's do not.

mod awaited;
mod event;
mod inbox;
mod reasons;
mod recorder;
mod reporter;
mod shelf;
mod stock;
pub mod tally;

use std::{
    io,
    sync::Arc,
    time::{Duration, Instant},
};

pub use event::{Creation, Event, Fate, Request};
pub use inbox::{Charge, Inbox, Pool};
pub use reasons::Explainer;
use recorder::Recorder;
use reporter::Reporter;
use stock::Stock;
use vkwarm_protocol::launch::DeviceReport;

use crate::{os, session::Session, sync::shield};

/// How often recordings reach the part file, and a changed report its folder.
const TICK: Duration = Duration::from_millis(250);

/// Starts a device's scribe. Each session's report begins as `blank`.
pub fn start(blank: DeviceReport, session: Arc<Session>, records: bool) -> io::Result<Arc<Inbox>> {
    let inbox = Arc::new(Inbox::default());
    let own = Arc::clone(&inbox);
    os::spawn_without_signals("vkwarm-layer", move || {
        let reporter = Reporter::new(&blank, Arc::clone(&session));
        let recorder = Recorder::new(reporter.report(), Arc::clone(&session), records);
        Scribe { blank, session, records, stock: Stock::default(), recorder, reporter }.run(&own);
    })?;
    Ok(inbox)
}

struct Scribe {
    blank: DeviceReport,
    session: Arc<Session>,
    records: bool,
    stock: Stock,
    recorder: Recorder,
    reporter: Reporter,
}

impl Scribe {
    fn run(mut self, inbox: &Inbox) {
        let mut next_tick = Instant::now();
        loop {
            if Instant::now() >= next_tick {
                shield(|| self.write_out(true));
                next_tick = Instant::now() + TICK;
            }
            let mail = inbox.collect(next_tick.saturating_duration_since(Instant::now()));
            self.reporter.add(&mail.counts);
            for (event, _charge) in mail.letters {
                let is_last = matches!(event, Event::Request(Request::Stop, _));
                shield(|| self.handle(event));
                if is_last {
                    return;
                }
            }
        }
    }

    fn handle(&mut self, event: Event) {
        let Self { stock, recorder, reporter, .. } = self;
        match event {
            Event::Object(hash, object) => recorder.object(hash, object, stock),
            Event::StoredShader(hash) => recorder.stored_shader(hash, stock),
            Event::Identifier { algorithm, identifier, shader } => {
                recorder.identifier(algorithm, identifier, shader);
            }
            Event::Pipeline(creation, bytes) => {
                reporter.count(&creation);
                if let (Fate::KeyChanged(key), Some(identity)) = (&creation.fate, creation.identity)
                {
                    recorder.key_mismatch(identity, key);
                }
                if let Some((identity, bytes)) = creation.identity.zip(bytes) {
                    recorder.pipeline(identity, &creation, bytes, stock);
                }
            }
            Event::Rejected(identity) => recorder.withdraw(identity),
            Event::Named { pipeline, name } => {
                if let Some((identity, kind)) = reporter.name(pipeline, &name) {
                    recorder.name(identity, kind, &name);
                }
            }
            Event::Switch(session) => self.switch(session),
            Event::Request(Request::Drain, answer) => drop(answer.send(true)),
            Event::Request(request, answer) => {
                if request != Request::Flush {
                    reporter.finish();
                }
                self.write_out(false);
                let _ = answer.send(self.reporter.is_whole_since_asked());
            }
        }
    }

    fn switch(&mut self, session: Arc<Session>) {
        self.reporter.finish();
        self.write_out(false);
        self.reporter = Reporter::new(&self.blank, Arc::clone(&session));
        self.recorder = Recorder::new(self.reporter.report(), Arc::clone(&session), self.records);
        self.session = session;
        self.write_out(false);
    }

    /// The part goes first: whoever reads a count in the report can merge what it counts.
    fn write_out(&mut self, may_wait: bool) {
        self.stock.follow(&self.session);
        if let Some(cache) = &self.session.cache {
            cache.refresh();
            cache.snapshot().iter().for_each(|snapshot| snapshot.preload());
        }
        self.stock.follow(&self.session);
        self.reporter.add(&self.recorder.flush(may_wait));
        self.reporter.write();
    }
}

//! Keeping one session's report up to date, and writing it to the launch folder.

use std::{
    collections::HashMap,
    mem,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use vkwarm_cache_format::Outcome;
use vkwarm_protocol::launch::{
    self, Counts, DeviceReport,
    timeline::{self, Event, Source},
};
use vkwarm_recipe::{Hash, Kind};

use super::{
    awaited::Backlog,
    counting,
    creation::{Creation, CreationStatus},
    miss_reason::MissExplainer,
    timeline::TimelineWriter,
};
use crate::{clock::Span, presents::PresentReader, session::Session};

/// A program names a pipeline soon after creating it, so only the latest are remembered.
const MAX_RECENT: usize = 3584;

/// Enough of a creation to find it in the report's list of the worst pipelines.
#[derive(Clone, Copy)]
struct Recent {
    identity: Option<Hash>,
    kind: Kind,
    micros: u64,
}

pub struct ReportWriter {
    session: Arc<Session>,
    /// The name of the report's file, which no other session has.
    name: String,
    report: DeviceReport,
    has_changed: bool,
    has_dropped: bool,
    /// The reason and number of the report's drops that a later write may yet save.
    unwritten: Option<(String, u64)>,
    explainer: MissExplainer,
    backlog: Backlog,
    /// `None` if the session has no launch folder.
    timeline: Option<TimelineWriter>,
    /// The latest pipelines by handle, in two generations: the newer map, then the older.
    recent: [HashMap<u64, Recent>; 2],
}

impl ReportWriter {
    pub fn new(blank: &DeviceReport, session: Arc<Session>) -> Self {
        let mut report = blank.clone();
        report.generation.tag.clone_from(&session.tag);
        report.attempt_counter = session.attempts.as_ref().map(|attempts| attempts.token());
        let nanos = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let name = format!("{nanos:020}-{}-{:08x}", std::process::id(), fastrand::u32(..));
        let timeline =
            session.launch.as_ref().map(|it| it.join(timeline::FILE_PREFIX.to_owned() + &name));
        Self {
            session,
            name,
            timeline: timeline.map(TimelineWriter::new),
            explainer: MissExplainer::new(report.variant.id()),
            report,
            has_changed: true,
            has_dropped: false,
            unwritten: None,
            backlog: Backlog::default(),
            recent: Default::default(),
        }
    }

    pub fn report(&self) -> &DeviceReport {
        &self.report
    }

    pub fn add(&mut self, counts: &Counts) {
        if *counts != Counts::default() {
            self.report.counts.add(counts);
            self.has_changed = true;
            self.has_dropped |= !counts.drops.is_empty();
        }
    }

    /// Sets how many recordings wait for a write that has failed, and why. They count as dropped
    /// until it succeeds.
    pub fn set_unwritten(&mut self, unwritten: Option<(String, u64)>) {
        self.has_changed |= self.unwritten != unwritten;
        self.unwritten = unwritten;
    }

    pub fn count(&mut self, creation: &Creation) {
        if self.session.launch.is_some() {
            let explainer = self.explainer.use_snapshot(self.session.snapshot());
            let counts = counting::of(creation, &self.report.variant, explainer);
            self.add(&counts);
            let source = match creation.status {
                CreationStatus::Served => Some(Source::Served),
                CreationStatus::FoundByDriver => Some(Source::FoundByDriver),
                CreationStatus::Passed(_) => Some(Source::PassedThrough),
                _ => counts.miss_reasons.keys().next().copied().map(Source::Missed),
            };
            if let Some(source) = source {
                self.add_to_timeline(creation, source);
            }
        }
        if let (Some(Ok(())), Some(identity)) = (creation.quick, creation.identity) {
            self.backlog.push(identity);
        }
        if self.recent[0].len() == MAX_RECENT {
            self.recent.swap(0, 1);
            self.recent[0].clear();
        }
        let Creation { identity, kind, handle, span, .. } = *creation;
        self.recent[0]
            .insert(handle, Recent { identity, kind, micros: counting::micros(span.nanos) });
    }

    fn add_to_timeline(&mut self, creation: &Creation, source: Source) {
        let (span, kind, identity) = (creation.span, Some(creation.kind), creation.identity);
        let (Span { start, thread, .. }, micros) = (span, counting::micros(span.nanos));
        let creation = timeline::Creation { start, micros, thread, kind, identity, source };
        self.timeline.iter_mut().for_each(|timeline| timeline.add(&Event::Creation(creation)));
    }

    /// Moves the presents since the last call into the timeline.
    pub fn add_presents(&mut self, presents: &mut PresentReader) {
        let timeline = &mut self.timeline;
        if !presents
            .drain(|time, thread| timeline.iter_mut().for_each(|it| it.add_present(time, thread)))
        {
            timeline.iter_mut().for_each(|timeline| timeline.add(&Event::PresentsLost));
        }
    }

    /// Adds a debug name to the report, and returns the identity and kind of the pipeline that has
    /// it.
    pub fn name(&mut self, handle: u64, name: &str) -> Option<(Hash, Kind)> {
        let Recent { identity, kind, micros } =
            *self.recent.iter().find_map(|it| it.get(&handle))?;
        let worst = &mut self.report.counts.worst;
        if let Some(it) = worst.iter_mut().find(|it| (it.identity, it.micros) == (identity, micros))
        {
            it.name = Some(name.into());
            self.has_changed = true;
        }
        let identity = identity?;
        self.timeline
            .iter_mut()
            .for_each(|timeline| timeline.add(&Event::Name(identity, name.into())));
        Some((identity, kind))
    }

    pub fn finish(&mut self) {
        (self.report.finished, self.has_changed) = (true, true);
    }

    /// Whether no recording was dropped since the last call.
    pub fn take_is_complete(&mut self) -> bool {
        !mem::take(&mut self.has_dropped) && self.unwritten.is_none()
    }

    /// Writes the report if it has changed. After a failure it is tried again the next time.
    pub fn write(&mut self) {
        if let Some(timeline) = &mut self.timeline {
            timeline.write();
            let was_short = mem::replace(&mut self.report.is_timeline_short, timeline.is_short());
            self.has_changed |= was_short != timeline.is_short();
        }
        let (cache, variant) = (self.session.snapshot(), self.report.variant.id());
        self.has_changed |= self.backlog.refill(&mut self.report.awaited, |identity| {
            let outcome = cache.as_ref().and_then(|it| it.outcome(variant, identity).ok()?);
            matches!(outcome, None | Some(Outcome::Withdrawn))
        });
        if let Some(folder) = self.session.launch.as_ref().filter(|_| self.has_changed) {
            let mut report = self.report.clone();
            if let Some((reason, count)) = &self.unwritten {
                counting::add(&mut report.counts.drops, reason, *count);
            }
            self.has_changed = launch::write_report(folder, &self.name, &report).is_err();
        }
    }
}

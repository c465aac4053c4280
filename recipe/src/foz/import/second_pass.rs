//! The second pass of an import, in batches: shaders and layouts, then pipelines, then identifiers.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    iter::{self, Peekable},
    mem,
    sync::mpsc::SyncSender,
};

use super::{
    first_pass::FirstPass,
    history::History,
    index::{Entry, Index, Slot},
    need_sets::NeedSet,
    outcome_table::Outcome,
    payload_reader::{Buffers, PayloadReader},
    resolver::Resolver,
};
use crate::{
    Hash, Profile,
    foz::{Archive, Checkpoint, Imported, InputError, Pipeline, Report, Step, Tag},
};

const MAX_BATCH_ENTRIES: usize = 1024;
const MAX_BATCH_BYTES: u64 = 4 << 20;

/// The kinds of entry that are converted before pipelines. Each may refer to the kinds before it.
/// Samplers are read only on demand, because nothing refers to most of them.
const PARTS: [Tag; 4] = [Tag::Shader, Tag::SetLayout, Tag::PipelineLayout, Tag::RenderPass];

pub enum Stop {
    Input(InputError),
    /// The caller has stopped the import, or no longer takes its items.
    Abandoned,
}

impl From<InputError> for Stop {
    fn from(error: InputError) -> Self {
        Self::Input(error)
    }
}

pub fn run(
    archives: &[Archive],
    start: &Checkpoint,
    should_continue: &dyn Fn() -> bool,
    output: SyncSender<Vec<Step>>,
) -> Result<Report, Stop> {
    let FirstPass { index, history, identifiers, reports } =
        FirstPass::of(archives, should_continue)?.ok_or(Stop::Abandoned)?;
    let files = PayloadReader::new(archives);
    let mut run = SecondPass {
        index: &index,
        history: &history,
        resolver: Resolver::new(&files, &index),
        output,
        start,
        reached: Checkpoint::default(),
        profiles: Profiles::default(),
        items: Vec::new(),
        broken: HashSet::new(),
        report: Report { archives: reports, ..Report::default() },
    };
    run.import_referenced_objects()?;
    run.pipelines()?;
    run.identifiers(&files, &identifiers)?;
    Ok(run.finish())
}

struct SecondPass<'a> {
    index: &'a Index,
    history: &'a History,
    resolver: Resolver<'a>,
    output: SyncSender<Vec<Step>>,
    /// Where an earlier import stopped. The batches before it are passed over.
    start: &'a Checkpoint,
    reached: Checkpoint,
    profiles: Profiles,
    /// The pipelines and identifiers of the next batch. They are sent after its objects and profiles.
    items: Vec<Imported>,
    broken: HashSet<Hash>,
    report: Report,
}

impl SecondPass<'_> {
    fn import_referenced_objects(&mut self) -> Result<(), Stop> {
        for tag in PARTS {
            let entries = self.index.entries().filter(|(_, it)| it.tag == tag && it.is_new);
            let slots = entries.filter(|(_, it)| !it.is_repeat).map(|(slot, _)| (slot, ()));
            for (slots, _) in batches(self.index, slots.peekable()) {
                if !self.was_done_earlier() {
                    self.resolver.batch(&slots)?;
                }
                self.end_batch()?;
            }
        }
        Ok(())
    }

    fn pipelines(&mut self) -> Result<(), Stop> {
        let (index, history) = (self.index, self.history);
        let mut counts = vec![0; self.report.archives.len()];
        let due = index.entries().filter_map(|(slot, entry)| {
            entry.tag.pipeline_kind()?;
            let count = &mut counts[entry.archive as usize];
            let place = mem::replace(count, *count + 1);
            let is_due = entry.is_new || history.has_new_facts(entry.name());
            (is_due && !entry.is_repeat).then_some((slot, place))
        });
        for (slots, places) in batches(index, due.peekable()) {
            let is_left = |(slot, _): &(Slot, u64)| {
                !self.was_done_earlier() || self.start.broken.binary_search(slot).is_ok()
            };
            let (slots, places): (Vec<_>, Vec<_>) =
                slots.into_iter().zip(places).filter(is_left).unzip();
            let outcomes = self.resolver.batch(&slots)?;
            for ((slot, place), (outcome, application)) in
                slots.into_iter().zip(places).zip(outcomes)
            {
                self.pipeline(slot, place, outcome, application)?;
            }
            self.end_batch()?;
        }
        Ok(())
    }

    /// Whether the present batch lies before the start.
    fn was_done_earlier(&self) -> bool {
        self.reached.batches < self.start.batches
    }

    /// Sends the present batch's items, and then a checkpoint if it is past the start.
    fn end_batch(&mut self) -> Result<(), Stop> {
        self.reached.batches += 1;
        let is_new = self.reached.batches > self.start.batches;
        self.send(is_new.then(|| self.reached.clone()))
    }

    fn pipeline(
        &mut self,
        slot: Slot,
        first_use: u64,
        mut outcome: Outcome,
        application: Option<u64>,
    ) -> Result<(), InputError> {
        let entry = self.index.entry(slot);
        let (name, Some(kind)) = (entry.name(), entry.tag.pipeline_kind()) else { return Ok(()) };
        if outcome.is_err() && self.index.copies(name, entry.archive).nth(1).is_some() {
            outcome = self.resolver.look_up(name, entry.archive)?;
        }
        let part = outcome.as_ref().ok();
        let pipeline = Pipeline {
            identity: part.map_or_else(|| Pipeline::stand_in(kind, name.hash), |it| it.known.hash),
            kind,
            foz_name: name.hash,
            first_use,
            last_use: self.history.last_use(name),
            profiles: self.history.profiles_of(entry, application),
        };
        for &id in &pipeline.profiles {
            self.profiles.note(id, part.map(|it| it.needs), self.history, &self.resolver);
        }
        self.items.push(match outcome {
            Ok(_) => Imported::Pipeline(pipeline),
            Err(cause) => {
                self.broken.insert(pipeline.identity);
                self.reached.broken.push(slot);
                self.report.archives[entry.archive as usize]
                    .first_broken
                    .get_or_insert(entry.offset);
                Imported::Broken { pipeline, reason: cause.to_string() }
            }
        });
        Ok(())
    }

    fn identifiers(
        &mut self,
        files: &PayloadReader,
        entries: &[(Entry, [u8; 16])],
    ) -> Result<(), Stop> {
        let (mut buffers, mut yielded) = (Buffers::default(), HashSet::new());
        for &(ref entry, algorithm) in entries {
            let Some(shader) = self.identified_shader(entry)? else { continue };
            match files.payload(entry, &mut buffers)? {
                Ok(identifier) if yielded.insert((shader, algorithm)) => {
                    let identifier = identifier.to_vec();
                    self.items.push(Imported::Identifier { shader, algorithm, identifier });
                }
                Ok(_) => {}
                Err(_) => self.resolver.damaged.push(entry.archive),
            }
            if self.items.len().max(self.resolver.objects.len()) >= MAX_BATCH_ENTRIES / 16 {
                self.send(None)?;
            }
        }
        self.send(None)
    }

    /// The shader that an identifier is for, unless both were imported before. Where archives give
    /// its name to different shaders there is none: a wrong guess would serve the wrong code.
    fn identified_shader(&mut self, entry: &Entry) -> Result<Option<Hash>, InputError> {
        let index = self.index;
        let copies = || index.copies(entry.name(), entry.archive).map(|slot| index.entry(slot));
        if !entry.is_new && copies().all(|copy| !copy.is_new) {
            return Ok(None);
        }
        let mut shaders = BTreeSet::new();
        for copy in copies() {
            let outcome = self.resolver.look_up(copy.name(), copy.archive)?;
            shaders.extend(outcome.map(|shader| shader.known.hash));
        }
        Ok(shaders.pop_first().filter(|_| shaders.is_empty()))
    }

    fn send(&mut self, checkpoint: Option<Checkpoint>) -> Result<(), Stop> {
        let mut batch = mem::take(&mut self.resolver.objects);
        batch.extend(self.profiles.take_changed().map(Imported::Profile));
        batch.append(&mut self.items);
        let steps = batch.into_iter().map(Step::Item).chain(checkpoint.map(Step::Reached));
        self.output.send(steps.collect()).map_err(|_| Stop::Abandoned)
    }

    fn finish(mut self) -> Report {
        for archive in self.resolver.damaged {
            self.report.archives[archive as usize].damaged += 1;
        }
        Report {
            pipelines: self.resolver.pipelines,
            broken: self.broken.len() as u64,
            ..self.report
        }
    }
}

/// The profiles that pipelines have named so far, each with the needs of its pipelines.
#[derive(Default)]
struct Profiles {
    named: BTreeMap<Hash, Profile>,
    counted: HashSet<(Hash, NeedSet)>,
    changed: BTreeSet<Hash>,
}

impl Profiles {
    fn note(&mut self, id: Hash, needs: Option<NeedSet>, history: &History, resolver: &Resolver) {
        let profile = self.named.entry(id).or_insert_with(|| {
            self.changed.insert(id);
            history.profile(id)
        });
        if let Some(needs) = needs.filter(|&needs| self.counted.insert((id, needs))) {
            let before = profile.needs.len();
            profile.needs.extend(resolver.need_sets.names(needs).cloned());
            if profile.needs.len() > before {
                self.changed.insert(id);
            }
        }
    }

    fn take_changed(&mut self) -> impl Iterator<Item = Profile> {
        mem::take(&mut self.changed).into_iter().map(|id| self.named[&id].clone())
    }
}

/// Cuts `items` into runs that are bounded in number and in inflated size.
fn batches<T>(
    index: &Index,
    mut items: Peekable<impl Iterator<Item = (Slot, T)>>,
) -> impl Iterator<Item = (Vec<Slot>, Vec<T>)> {
    iter::from_fn(move || {
        items.peek()?;
        let mut bytes = 0;
        let batch = iter::from_fn(|| {
            let item = items.next_if(|_| bytes < MAX_BATCH_BYTES)?;
            bytes += u64::from(index.entry(item.0).size);
            Some(item)
        });
        Some(batch.take(MAX_BATCH_ENTRIES).unzip())
    })
}

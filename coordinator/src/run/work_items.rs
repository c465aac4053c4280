//! The books of one run: what each lane has to do, and what came of each item.

use std::collections::{HashMap, HashSet};

use vkwarm_cache_format::{
    Backend, KnownVariant, Outcome, Problem, Record, Snapshot, Stamp, Variant, Verdict,
};
use vkwarm_platform::priority;
use vkwarm_protocol::worker::{Done, Execution, Finding, Task};
use vkwarm_recipe::Hash;
use vkwarm_store::{
    Context,
    control::Control,
    events::{Progress, Total},
    notes,
};

use super::merge_thread::MergeThread;
use crate::{
    driver::Driver,
    error::{Error, Result},
    options::Options,
    plan::{
        Plan, Retry,
        backlog::{self, Backlog},
        key_review::KeyReview,
        outcomes::LaneOutcomes,
        references,
        triage::{checked_note, triage},
        unkeyed,
    },
    schedule::Lane,
    totals::{
        Executions, Totals,
        tally::{Standing, Tally},
    },
};

/// A worker's reason is cut to this many bytes.
const MAX_REASON: usize = 4096;
/// Where the order is free, so many items for each job are arranged at a time.
const WINDOW_PER_JOB: usize = 64;

/// An item that a worker said it had compiled.
struct Claim {
    lane: Lane,
    place: u32,
    micros: u32,
}

pub struct WorkItems<'a> {
    pub task: Task,
    pub plan: &'a Plan,
    pub merge_thread: &'a MergeThread,
    pub progress: Box<dyn Progress>,
    snapshot: &'a Snapshot,
    retry: Retry,
    strict: bool,
    /// How many items are arranged for speed at a time, if any.
    window: usize,
    stamp: Stamp,
    /// See [`Driver::identity`].
    driver: Hash,
    tally: Tally,
    /// What the cache says of each listed lane.
    outcomes: Vec<Option<LaneOutcomes<'a>>>,
    saved_variants: HashSet<Hash>,
    /// For each variant, the places that some lane has taken on. Lanes can share a variant.
    taken: HashMap<Hash, Vec<bool>>,
    /// The libraries of the listed items.
    libraries: HashSet<Hash>,
    claims: Vec<Claim>,
    quarantined: HashSet<(Hash, Hash)>,

    executions: Executions,
    /// For each lane, the listed items that the scheduler has yet to get.
    backlogs: Vec<Backlog>,
}

impl<'a> WorkItems<'a> {
    pub fn new(
        task: Task,
        driver: &Driver,
        plan: &'a Plan,
        snapshot: &'a Snapshot,
        merge_thread: &'a MergeThread,
        options: &Options,
        context: &Context,
    ) -> Self {
        let items = plan.lanes.iter().flat_map(|lane| lane.items.iter().copied());
        let activity = match task {
            Task::Verify => "loading",
            Task::Execute(_) => "executing",
            Task::Probe | Task::Compile => "compiling",
        };
        Self {
            task,
            plan,
            merge_thread,
            progress: context.events.begin(activity, Total::Items(plan.pipelines.len() as u64)),
            snapshot,
            retry: options.retry,
            strict: options.strict,
            window: if options.is_order_free && options.jobs > 1 {
                WINDOW_PER_JOB * options.jobs
            } else {
                0
            },
            stamp: driver.stamp().clone(),
            driver: driver.identity(),
            tally: Tally::new(plan.pipelines.len(), items),
            outcomes: plan.lanes.iter().map(|_| None).collect(),
            saved_variants: HashSet::new(),
            taken: HashMap::new(),
            libraries: HashSet::new(),
            claims: Vec::new(),
            quarantined: HashSet::new(),

            executions: Executions::default(),
            backlogs: plan.lanes.iter().map(|_| Backlog::default()).collect(),
        }
    }

    pub fn variant(&self, lane: Lane) -> Option<Hash> {
        self.outcomes[lane].as_ref().map(|outcomes| outcomes.variant)
    }

    fn key_review<'r>(&'r self, lane: Lane, outcomes: &'r LaneOutcomes) -> KeyReview<'r> {
        let (profile, variant) = (self.plan.lanes[lane].profile.id(), outcomes.described());
        KeyReview { snapshot: self.snapshot, profile, variant, driver: self.driver }
    }

    /// Returns once the variant is in the cache. Any process may merge a worker's part, and a
    /// compaction drops the results of a variant that it does not find.
    pub fn save_variant(&mut self, known: KnownVariant) {
        if self.saved_variants.insert(known.variant.id()) {
            self.merge_thread.put(Record::Variant(known));
            self.merge_thread.flush();
        }
    }

    /// Puts the items of `lane` that need a worker in its backlog. The others are settled.
    pub fn list(&mut self, lane: Lane, variant: Variant, control: &Control) -> Result<()> {
        let _yielding = priority::yield_often();
        let (plan, snapshot) = (self.plan, self.snapshot);
        let outcomes = LaneOutcomes::read(snapshot, &plan.lanes[lane].profile, variant)?;
        let (variant, reviews_keys) =
            (outcomes.variant, self.key_review(lane, &outcomes).is_due()?);
        let (mut items, mut skipped) = (Vec::new(), 0);
        for &place in &plan.lanes[lane].items {
            if control.is_overdue() {
                return Err(Error::Interrupted);
            }
            let identity = plan.pipelines[place as usize];
            let taken =
                self.taken.entry(variant).or_insert_with(|| vec![false; plan.pipelines.len()]);
            let standing = match std::mem::replace(&mut taken[place as usize], true) {
                true if !reviews_keys => Some(Standing::FromStore),
                _ => self.stored_standing(&outcomes, identity, reviews_keys)?,
            };
            let is_left_out = standing.is_none()
                && matches!(self.task, Task::Execute(_))
                && !self.executions.admits(snapshot, identity);
            match standing.or(is_left_out.then_some(Standing::FromStore)) {
                Some(standing) => skipped += u64::from(self.count(variant, place, standing)),
                None => items.push(identity),
            }
        }
        self.outcomes[lane] = Some(outcomes);
        self.progress.skip(skipped);
        self.backlogs[lane] = Backlog::new(items);
        let cost = |item| references::code_size(snapshot, item).unwrap_or(0);
        self.backlogs[lane].sort_tail(self.window, cost);
        Ok(())
    }

    pub fn has_backlog(&self, lane: Lane) -> bool {
        !self.backlogs[lane].is_empty()
    }

    /// About `count` more of a listed lane's items, in order.
    pub fn take(&mut self, lane: Lane, count: usize) -> Result<Vec<Hash>> {
        let _yielding = priority::yield_often();
        let mut items = self.backlogs[lane].take(count.max(self.window), |item| {
            let found = references::libraries_of(self.snapshot, item)?;
            self.libraries.extend(&found);
            Ok(found)
        })?;
        if self.window > 0 {
            // A library has no family, and so stays ahead of its links.

            backlog::spread(&mut items, |it| {
                if self.libraries.contains(&it) {
                    None
                } else {
                    references::family(self.snapshot, it)
                }
            });
        }
        Ok(items)
    }

    fn stored_standing(
        &self,
        outcomes: &LaneOutcomes,
        identity: Hash,
        reviews_keys: bool,
    ) -> Result<Option<Standing>> {
        if self.task != Task::Compile {
            return Ok(outcomes.result_holder(identity)?.is_none().then_some(Standing::FromStore));
        }
        let (outcome, is_inherited) = outcomes.for_compiling(identity)?;
        if let Some(outcome) = outcome.clone().filter(|_| is_inherited) {
            let (variant, stamp) = (outcomes.described().clone(), self.stamp.id());
            self.merge_thread.put(Record::Variant(KnownVariant { variant, stamp }));
            self.merge_thread.put(Record::Outcome { variant: outcomes.variant, identity, outcome });
        }
        if reviews_keys && outcome == Some(Outcome::Compiled) {
            return Ok(None);
        }
        // Only the driver knows whether its own cache still holds a pipeline.
        if self.retry == Retry::Everything && self.stamp.backend == Backend::DriverCache {
            return Ok(None);
        }
        if self.strict && outcome == Some(Outcome::Compiled) {
            for shader in references::shaders_of(self.snapshot, identity)? {
                match self.snapshot.verdict(shader) {
                    Ok(Some(Verdict::Clean)) => {}
                    Ok(Some(Verdict::Warning(why) | Verdict::Unparsable(why))) => {
                        return Ok(Some(Standing::Problem(Problem::Invalid, why)));
                    }
                    Ok(None) | Err(_) => return Ok(None),
                }
            }
        }
        Ok(triage(outcome, self.retry, outcomes.checked))
    }

    /// Counts one lane's word on a pipeline, and says whether it was the last.
    fn count(&mut self, variant: Hash, place: u32, standing: Standing) -> bool {
        if let Standing::Problem(Problem::Crashed | Problem::Stalled, _) = standing {
            self.quarantined.insert((variant, self.plan.pipelines[place as usize]));
        }
        self.tally.settle(place, standing)
    }

    /// Takes the last word on an item of a listed lane, and has it stored.
    pub fn settle(&mut self, lane: Lane, done: Done) {
        let Done { identity, finding, micros, warning } = done;
        let outcomes = self.outcomes[lane].as_ref().expect("only a listed lane has items");
        // What does not verify is withdrawn from the variant that holds it.
        let holder = (self.task != Task::Compile).then(|| outcomes.result_holder(identity).ok()?);
        let variant = holder.flatten().unwrap_or(outcomes.variant);
        let place = self.plan.place(identity);
        let store = |outcome| self.merge_thread.put(Record::Outcome { variant, identity, outcome });
        let standing = match (self.task, finding) {
            (Task::Verify, Finding::Good) => Standing::Compiled,
            (Task::Execute(_), Finding::Executed(mut execution)) => {
                if let Execution::Skipped(_, why)
                | Execution::Varying(why)
                | Execution::Mismatched(why) = &mut execution
                {
                    why.truncate(why.floor_char_boundary(MAX_REASON));
                }
                if matches!(execution, Execution::Mismatched(_)) {
                    store(Outcome::Withdrawn);
                }
                self.executions.add(identity, execution);
                Standing::Compiled
            }
            (Task::Compile, Finding::Current) => Standing::FromStore,
            (Task::Execute(_), Finding::Good) | (_, Finding::Executed(_) | Finding::Current) => {
                Standing::Problem(Problem::Failed, "its worker answered for another task".into())
            }
            (_, Finding::Good) => {
                match self.stamp.backend {
                    Backend::DriverCache => store(Outcome::Compiled),
                    Backend::Binary | Backend::PipelineCache => self.merge_thread.merge_soon(),
                }
                let micros = u32::try_from(micros).unwrap_or(u32::MAX);
                self.claims.push(Claim { lane, place, micros });
                Standing::Compiled
            }
            (_, Finding::MissingShaders(shaders)) => Standing::Waiting(shaders),
            (task, Finding::Problem(problem, mut reason)) => {
                reason.truncate(reason.floor_char_boundary(MAX_REASON));
                if task != Task::Compile {
                    store(Outcome::Withdrawn);
                } else if !(self.strict && problem == Problem::Invalid) {
                    // What only `--strict` finds is not held against a pipeline in other runs.
                    store(Outcome::Problem { problem, reason: reason.clone() });
                }
                Standing::Problem(problem, reason)
            }
            (_, Finding::Dictionary) => unreachable!("the scheduler retries or fails these"),
        };
        if warning.is_some() {
            self.tally.warn(place);
        }
        let last = self.count(variant, place, standing);
        self.progress.advance(last.into());
    }

    /// Fails every item of a lane for which the driver makes no device.
    pub fn abandon(&mut self, lane: Lane, left: &[Hash], reason: &str) {
        let left = left.iter().copied().chain(std::mem::take(&mut self.backlogs[lane]).into_rest());
        let places = match self.variant(lane) {
            Some(_) => left.map(|identity| self.plan.place(identity)).collect(),
            None => self.plan.lanes[lane].items.clone(),
        };
        let failed =
            |place| self.tally.settle(place, Standing::Problem(Problem::Failed, reason.into()));
        let settled = places.into_iter().map(failed).filter(|&last| last).count();
        self.progress.skip(settled as u64);
    }

    /// Whether a library of some listed item has killed or hung a worker.
    pub fn has_quarantined_library(&self) -> bool {
        self.quarantined.iter().any(|(_, identity)| self.libraries.contains(identity))
    }

    /// The library of `identity` that has killed or hung a worker of `lane`, if it has one.
    pub fn quarantined_library(&self, lane: Lane, identity: Hash) -> Option<Hash> {
        let variant = self.variant(lane)?;
        let mut libraries = references::libraries_of(self.snapshot, identity).ok()?.into_iter();
        libraries.find(|&library| self.quarantined.contains(&(variant, library)))
    }

    /// The totals, and each compile's time in microseconds. An item counts as compiled only if its
    /// result is in the cache.
    pub fn finish(mut self, ran_through: bool) -> Result<(Totals, Vec<(Hash, u32)>)> {
        let variants: Vec<_> = (0..self.plan.lanes.len()).map(|lane| self.variant(lane)).collect();
        for (lane, variant) in self.plan.lanes.iter().zip(&variants) {
            let key = variant.map(|variant| checked_note(variant, &lane.profile));
            if let Some(key) = key.filter(|_| ran_through && self.task == Task::Compile)
                && self.snapshot.note(&key)?.is_none()
            {
                self.merge_thread.put(notes::record(key, &true));
            }
        }
        let saved = self.merge_thread.flush();
        self.snapshot.refresh()?;
        let is_whole = ran_through && saved && self.task == Task::Compile;
        let unreproduced = if is_whole { self.conclude_keys()? } else { 0 };
        // In order of identity, which is also the quickest for the ledger to take them in.
        self.claims.sort_unstable_by_key(|claim| claim.place);
        let mut times = Vec::with_capacity(self.claims.len());
        for Claim { lane, place, micros } in self.claims {
            let identity = self.plan.pipelines[place as usize];
            let variant = variants[lane].expect("only a listed lane has items");
            match self.snapshot.outcome(variant, identity)? {
                Some(Outcome::Compiled | Outcome::Evicted | Outcome::Withdrawn) => {
                    times.push((identity, micros))
                }
                _ if saved => {
                    let reason = "its worker's part file did not hold the result".into();
                    self.tally.worsen(place, Standing::Problem(Problem::Failed, reason));
                }
                _ => self.tally.worsen(place, Standing::Waiting(Vec::new())),
            }
        }
        let mut totals = self.tally.totals(&self.plan.pipelines);
        totals.executions = self.executions;
        totals.unreproduced = unreproduced;
        totals.dormant = self.plan.dormant;
        totals.other_width = self.plan.other_width;
        totals.counts.total += self.plan.other_width;
        totals.counts.pending += self.plan.other_width;
        Ok((totals, times))
    }

    /// Ends a whole run's part in replacing results whose keys are wrong or missing, and says for how
    /// many lanes workers could not get the program's keys.
    fn conclude_keys(&self) -> Result<u64> {
        let (mut unreproduced, mut current) = (0, Vec::new());
        for (lane, outcomes) in self.outcomes.iter().enumerate() {
            let Some(outcomes) = outcomes else { continue };
            let review = self.key_review(lane, outcomes);
            review.done()?.into_iter().for_each(|record| self.merge_thread.put(record));
            unreproduced += u64::from(!review.is_reproduced()?);
            current.push(outcomes.variant);
        }
        unkeyed::withdraw(self.snapshot, self.stamp.id(), &current, |it| {
            self.merge_thread.put(it)
        })?;
        Ok(unreproduced)
    }
}

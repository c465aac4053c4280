//! The books of one run: what each lane has to do, and what came of each item.

use std::collections::{HashMap, HashSet};

use vkwarm_cache_format::{Backend, KnownVariant, Outcome, Problem, Record, Snapshot, Verdict};
use vkwarm_protocol::worker::{Done, Execution, Finding, Task};
use vkwarm_recipe::Hash;

use super::{
    Executions, Options,
    backlog::{self, Backlog},
    keeper::Keeper,
    libraries,
    plan::Plan,
    tally::{Standing, Tally, Totals},
    triage::{Retry, checked_note, triage},
};
use crate::{
    control::Control,
    disk::eviction::Marks,
    error::{Error, Result},
    notes,
    report::progress::Progress,
    schedule::Lane,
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

pub struct Work<'a> {
    pub task: Task,
    pub plan: &'a Plan,
    pub keeper: &'a Keeper,
    pub progress: Progress,
    snapshot: &'a Snapshot,
    retry: Retry,
    strict: bool,
    /// How many items are arranged for speed at a time, if any.
    window: usize,
    backend: Backend,
    tally: Tally,
    /// Each listed lane's variant.
    variants: Vec<Option<Hash>>,
    saved_variants: HashSet<Hash>,
    /// For each variant, the places that some lane has taken on. Lanes can share a variant.
    taken: HashMap<Hash, Vec<bool>>,
    /// The libraries of the listed items.
    libraries: HashSet<Hash>,
    claims: Vec<Claim>,
    quarantined: HashSet<(Hash, Hash)>,
    evictions: Marks,
    executions: Executions,
    /// For each lane, the listed items that the scheduler has yet to get.
    backlogs: Vec<Backlog>,
}

impl<'a> Work<'a> {
    pub fn new(
        task: Task,
        backend: Backend,
        plan: &'a Plan,
        snapshot: &'a Snapshot,
        keeper: &'a Keeper,
        options: &Options,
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
            keeper,
            progress: Progress::new(options.progress, activity, plan.pipelines.len() as u64),
            snapshot,
            retry: options.retry,
            strict: options.strict,
            window: if options.is_order_free && options.jobs > 1 {
                WINDOW_PER_JOB * options.jobs
            } else {
                0
            },
            backend,
            tally: Tally::new(plan.pipelines.len(), items),
            variants: vec![None; plan.lanes.len()],
            saved_variants: HashSet::new(),
            taken: HashMap::new(),
            libraries: HashSet::new(),
            claims: Vec::new(),
            quarantined: HashSet::new(),
            evictions: Marks::default(),
            executions: Executions::default(),
            backlogs: plan.lanes.iter().map(|_| Backlog::default()).collect(),
        }
    }

    pub fn variant(&self, lane: Lane) -> Option<Hash> {
        self.variants[lane]
    }

    /// Returns once the variant is in the cache. Any process may merge a worker's part, and a
    /// compaction drops the results of a variant that it does not find.
    pub fn save_variant(&mut self, known: KnownVariant) {
        if self.saved_variants.insert(known.variant.id()) {
            self.keeper.put(Record::Variant(known));
            self.keeper.flush();
        }
    }

    /// Puts the items of `lane` that need a worker in its backlog. The others are settled.
    pub fn list(&mut self, lane: Lane, variant: Hash, control: &Control) -> Result<()> {
        let _giving_way = vkwarm_priority::give_way();
        self.variants[lane] = Some(variant);
        let (plan, snapshot) = (self.plan, self.snapshot);
        let checked = snapshot.note(&checked_note(variant, &plan.lanes[lane].profile))?.is_some();
        self.evictions = Marks::read(snapshot)?;
        let (mut items, mut skipped) = (Vec::new(), 0);
        for &place in &plan.lanes[lane].items {
            if control.is_overdue() {
                return Err(Error::Interrupted);
            }
            let identity = plan.pipelines[place as usize];
            let taken =
                self.taken.entry(variant).or_insert_with(|| vec![false; plan.pipelines.len()]);
            let standing = match std::mem::replace(&mut taken[place as usize], true) {
                true => Some(Standing::FromStore),
                false => self.stored_standing(variant, identity, checked)?,
            };
            let is_left_out = standing.is_none()
                && matches!(self.task, Task::Execute(_))
                && !self.executions.admits(snapshot, identity);
            match standing.or(is_left_out.then_some(Standing::FromStore)) {
                Some(standing) => skipped += u64::from(self.count(variant, place, standing)),
                None => items.push(identity),
            }
        }
        self.progress.skip(skipped);
        self.backlogs[lane] = Backlog::new(items);
        let cost = |item| libraries::code_size(snapshot, item).unwrap_or(0);
        self.backlogs[lane].sort_tail(self.window, cost);
        Ok(())
    }

    pub fn has_backlog(&self, lane: Lane) -> bool {
        !self.backlogs[lane].is_empty()
    }

    /// About `count` more of a listed lane's items, in order.
    pub fn take(&mut self, lane: Lane, count: usize) -> Result<Vec<Hash>> {
        let _giving_way = vkwarm_priority::give_way();
        let mut items = self.backlogs[lane].take(count.max(self.window), |item| {
            let found = libraries::libraries_of(self.snapshot, item)?;
            self.libraries.extend(&found);
            Ok(found)
        })?;
        if self.window > 0 {
            // A library has no family, and so stays ahead of its links.

            backlog::spread(&mut items, |it| {
                if self.libraries.contains(&it) {
                    None
                } else {
                    libraries::family(self.snapshot, it)
                }
            });
        }
        Ok(items)
    }

    fn stored_standing(
        &self,
        variant: Hash,
        identity: Hash,
        checked: bool,
    ) -> Result<Option<Standing>> {
        let outcome = match self.snapshot.outcome(variant, identity) {
            Err(error) if error.is_damage() => None,
            other => other?,
        };
        if self.task != Task::Compile {
            return Ok((outcome != Some(Outcome::Compiled)).then_some(Standing::FromStore));
        }
        let outcome = self.evictions.unless_wanted_back(outcome, self.snapshot, variant, identity);
        // Only the driver knows whether its own cache still holds a pipeline.
        if self.retry == Retry::Everything && self.backend == Backend::DriverCache {
            return Ok(None);
        }
        if self.strict && outcome == Some(Outcome::Compiled) {
            for shader in libraries::shaders_of(self.snapshot, identity)? {
                match self.snapshot.verdict(shader) {
                    Ok(Some(Verdict::Clean)) => {}
                    Ok(Some(Verdict::Warning(why) | Verdict::Unparsable(why))) => {
                        return Ok(Some(Standing::Problem(Problem::Invalid, why)));
                    }
                    Ok(None) | Err(_) => return Ok(None),
                }
            }
        }
        Ok(triage(outcome, self.retry, checked))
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
        let variant = self.variants[lane].expect("only a listed lane has items");
        let place = self.plan.place(identity);
        let store = |outcome| self.keeper.put(Record::Outcome { variant, identity, outcome });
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
            (Task::Execute(_), Finding::Good) | (_, Finding::Executed(_)) => {
                Standing::Problem(Problem::Failed, "its worker answered for another task".into())
            }
            (_, Finding::Good) => {
                match self.backend {
                    Backend::DriverCache => store(Outcome::Compiled),
                    Backend::Binary | Backend::PipelineCache => self.keeper.merge_soon(),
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
        let places = match self.variants[lane] {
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
        let variant = self.variants[lane]?;
        let mut libraries = libraries::libraries_of(self.snapshot, identity).ok()?.into_iter();
        libraries.find(|&library| self.quarantined.contains(&(variant, library)))
    }

    /// The totals, and each compile's time in microseconds. An item counts as compiled only if its
    /// result is in the cache.
    pub fn finish(mut self, ran_through: bool) -> Result<(Totals, Vec<(Hash, u32)>)> {
        for (lane, variant) in self.plan.lanes.iter().zip(&self.variants) {
            let key = variant.map(|variant| checked_note(variant, &lane.profile));
            if let Some(key) = key.filter(|_| ran_through && self.task == Task::Compile)
                && self.snapshot.note(&key)?.is_none()
            {
                self.keeper.put(notes::record(key, &true));
            }
        }
        let saved = self.keeper.flush();
        self.snapshot.refresh()?;
        // In order of identity, which is also the quickest for the ledger to take them in.
        self.claims.sort_unstable_by_key(|claim| claim.place);
        let mut times = Vec::with_capacity(self.claims.len());
        for Claim { lane, place, micros } in self.claims {
            let identity = self.plan.pipelines[place as usize];
            let variant = self.variants[lane].expect("only a listed lane has items");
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
        totals.dormant = self.plan.dormant;
        totals.other_width = self.plan.other_width;
        totals.counts.total += self.plan.other_width;
        totals.counts.pending += self.plan.other_width;
        Ok((totals, times))
    }
}

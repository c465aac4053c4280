//! The items of one run: which ones each lane must give to workers, and what came of each.

mod listing;
mod results;

use std::collections::{HashMap, HashSet};

use vkwarm_cache_format::{KnownVariant, Problem, Record, Snapshot, Stamp};
use vkwarm_protocol::worker::Task;
use vkwarm_recipe::Hash;
use vkwarm_store::{
    Context,
    events::{Progress, Total},
};

use super::merge_thread::MergeThread;
use crate::{
    driver::Driver,
    options::{Options, Validation},
    plan::{
        Plan, Retry, backlog::Backlog, key_review::KeyReview, outcomes::LaneOutcomes, references,
    },
    schedule::Lane,
    totals::{
        Descriptions, Executions,
        tally::{ItemStatus, Tally},
    },
};

/// When the order is free, this many items for each job are reordered at a time.
const WINDOW_PER_JOB: usize = 64;

/// An item that a worker reported as compiled. Its result is looked up in the cache when the run
/// ends.
struct ReportedCompile {
    lane: u32,
    index: u32,
    micros: u32,
}

/// The state of every item of a plan during one run.
pub struct WorkItems<'a> {
    pub task: Task,
    pub plan: &'a Plan,
    pub merge_thread: &'a MergeThread,
    pub progress: Box<dyn Progress>,
    snapshot: &'a Snapshot,
    retry: Retry,
    strict: bool,
    /// Whether pipelines that have a result are validated too.
    validates_all: bool,
    /// How many items are reordered for speed at a time. 0 keeps the plan's order.
    window: usize,
    stamp: Stamp,
    /// See [`Driver::identity`].
    driver: Hash,
    tally: Tally,
    /// The stored outcomes of each lane. `None` until the lane is listed.
    outcomes: Vec<Option<LaneOutcomes<'a>>>,
    saved_variants: HashSet<Hash>,
    /// For each variant, whether some lane has listed each of the plan's pipelines. Lanes can share
    /// a variant.
    taken: HashMap<Hash, Vec<bool>>,
    /// The libraries of the listed items.
    libraries: HashSet<Hash>,
    reported_compiles: Vec<ReportedCompile>,
    /// The variant and identity of each pipeline that has crashed or hung a worker.
    quarantined: HashSet<(Hash, Hash)>,
    executions: Executions,
    pub descriptions: Descriptions,
    /// For each lane, the listed items that the scheduler has yet to get.
    backlogs: Vec<Backlog<'a>>,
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
            Task::Probe | Task::Compile | Task::Describe(_) => "compiling",
        };
        Self {
            task,
            plan,
            merge_thread,
            progress: context.events.begin(activity, Total::Items(plan.pipelines.len() as u64)),
            snapshot,
            retry: options.retry,
            strict: options.strict,
            validates_all: options.validation == Validation::OfAll,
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
            reported_compiles: Vec::new(),
            quarantined: HashSet::new(),
            executions: Executions::default(),
            descriptions: Descriptions::default(),
            backlogs: plan.lanes.iter().map(|_| Backlog::default()).collect(),
        }
    }

    /// The id of a lane's variant. `None` until the lane is listed.
    pub fn variant(&self, lane: Lane) -> Option<Hash> {
        self.outcomes[lane].as_ref().map(|outcomes| outcomes.variant)
    }

    fn key_review<'r>(&'r self, lane: Lane, outcomes: &'r LaneOutcomes) -> KeyReview<'r> {
        let (profile, variant) = (self.plan.lanes[lane].profile.id(), outcomes.described());
        KeyReview { snapshot: self.snapshot, profile, variant, driver: self.driver }
    }

    /// Writes a variant to the cache, and returns once it is saved. Any process may merge a
    /// worker's part, and a compaction drops the results of a variant that it does not find.
    pub fn save_variant(&mut self, known: KnownVariant) {
        if self.saved_variants.insert(known.variant.id()) {
            self.merge_thread.put(Record::Variant(known));
            self.merge_thread.flush();
        }
    }

    /// Counts a pipeline's status in one lane, and returns whether all its lanes have now reported.
    fn count(&mut self, variant: Hash, index: u32, status: ItemStatus) -> bool {
        if let ItemStatus::Problem(Problem::Crashed | Problem::Stalled, _) = status {
            self.quarantined.insert((variant, self.plan.pipelines[index as usize]));
        }
        self.tally.complete(index, status)
    }

    /// Whether a library of some listed item has killed or hung a worker.
    pub fn has_quarantined_library(&self) -> bool {
        self.quarantined.iter().any(|(_, identity)| self.libraries.contains(identity))
    }

    /// Why `identity` fails, if one of its libraries has killed or hung a worker of `lane`.
    pub fn quarantined_library_reason(&self, lane: Lane, identity: Hash) -> Option<String> {
        let variant = self.variant(lane)?;
        let mut libraries = references::libraries_of(self.snapshot, identity).ok()?.into_iter();
        let library = libraries.find(|&library| self.quarantined.contains(&(variant, library)))?;
        Some(format!("its library {library} is quarantined"))
    }
}

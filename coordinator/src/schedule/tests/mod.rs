//! Event sequences, and a seeded simulation of workers that die at random.

mod memory;

use std::collections::{BTreeSet, HashMap};

use super::*;

const TIMEOUT: Duration = Duration::from_secs(180);
const MEMORY: u64 = 1000;

fn item(number: u8) -> Hash {
    Hash([number; 16])
}

fn done(identity: Hash, finding: Finding) -> Event {
    Event::Done(Done { identity, finding, micros: 1, warning: None })
}

fn segfault() -> Event {
    Event::Exited(Exit::Died("SIGSEGV".into()))
}

/// A scheduler, with a record of what it decided.
struct Bench {
    scheduler: Scheduler,
    now: Duration,
    /// What each live worker was sent and has not taken up.
    inbox: BTreeMap<WorkerId, VecDeque<Hash>>,
    completed: HashMap<Hash, Finding>,
    finished: BTreeSet<WorkerId>,
    killed: BTreeSet<WorkerId>,
    gave_up: Option<String>,
}

impl Bench {
    fn new(jobs: usize, needs_clean_exit: bool, lanes: &[std::ops::Range<u8>]) -> Self {
        let rules = Rules {
            jobs,
            max_threads: MAX_THREADS,
            stall_timeout: TIMEOUT,
            needs_clean_exit,
            memory_limit: MEMORY,
        };
        let mut scheduler = Scheduler::new(rules, lanes.len());
        for (lane, items) in lanes.iter().enumerate() {
            scheduler.list(lane, items.clone().map(item));
        }
        let mut bench = Self {
            scheduler,
            now: Duration::ZERO,
            inbox: BTreeMap::new(),
            completed: HashMap::new(),
            finished: BTreeSet::new(),
            killed: BTreeSet::new(),
            gave_up: None,
        };
        bench.wait(Duration::ZERO);
        bench
    }

    fn one_lane(jobs: usize, items: u8) -> Self {
        Self::new(jobs, false, std::slice::from_ref(&(0..items)))
    }

    fn wait(&mut self, time: Duration) {
        self.now += time;
        for decision in self.scheduler.decide(self.now) {
            match decision {
                Decision::Spawn { worker, .. } => drop(self.inbox.insert(worker, VecDeque::new())),
                Decision::Send { worker, identity } => {
                    self.inbox.get_mut(&worker).unwrap().push_back(identity);
                }
                Decision::Finish(worker) => assert!(self.finished.insert(worker)),
                Decision::Kill(worker) => assert!(self.killed.insert(worker)),
                Decision::Complete { done, .. } => {
                    assert_eq!(self.completed.insert(done.identity, done.finding), None);
                }
                Decision::GiveUp(reason) => self.gave_up = Some(reason),
            }
        }
    }

    fn tell(&mut self, worker: WorkerId, event: Event) {
        if matches!(event, Event::Exited(_)) {
            self.inbox.remove(&worker);
        }
        self.scheduler.observe(worker, event, self.now);
        self.wait(Duration::ZERO);
    }

    fn take_up(&mut self, worker: WorkerId) -> Hash {
        let identity = self.inbox.get_mut(&worker).unwrap().pop_front().expect("an item");
        self.tell(worker, Event::Started(identity));
        identity
    }

    fn ready_and_take_up(&mut self, worker: WorkerId) -> Hash {
        self.tell(worker, Event::Ready);
        self.take_up(worker)
    }

    fn problem(&self, identity: Hash) -> Option<Problem> {
        match self.completed.get(&identity)? {
            Finding::Problem(problem, _) => Some(*problem),
            _ => None,
        }
    }
}

#[test]
fn nothing_to_do_starts_no_worker() {
    assert!(Bench::one_lane(4, 0).scheduler.is_over());
}

#[test]
fn an_unlisted_lane_gets_a_worker_that_ends_if_nothing_is_listed() {
    let rules = Rules {
        jobs: 2,
        max_threads: MAX_THREADS,
        stall_timeout: TIMEOUT,
        needs_clean_exit: false,
        memory_limit: MEMORY,
    };
    let (mut scheduler, now) = (Scheduler::new(rules, 1), Duration::ZERO);
    assert_eq!(scheduler.decide(now), [Decision::Spawn { worker: 0, lane: 0, threads: 2 }]);
    scheduler.list(0, []);
    scheduler.observe(0, Event::Ready, now);
    assert_eq!(scheduler.decide(now), [Decision::Finish(0)]);
}

#[test]
fn many_jobs_go_to_few_workers() {
    assert_eq!(Bench::one_lane(16, 200).inbox.len(), 1);
    assert_eq!(Bench::one_lane(40, 200).inbox.len(), 3);
}

#[test]
fn only_the_item_that_dies_alone_is_blamed() {
    let mut bench = Bench::one_lane(2, 2);
    let (innocent, guilty) = (bench.ready_and_take_up(0), bench.take_up(0));
    bench.tell(0, segfault());
    assert!(bench.completed.is_empty());

    assert_eq!(bench.ready_and_take_up(1), innocent);
    assert!(bench.inbox[&1].is_empty());
    bench.tell(1, done(innocent, Finding::Good));
    assert_eq!(bench.take_up(1), guilty);
    bench.tell(1, segfault());
    assert_eq!(bench.completed[&innocent], Finding::Good);
    assert_eq!(bench.completed[&guilty], Finding::Problem(Problem::Crashed, "SIGSEGV".into()));
    assert!(bench.scheduler.is_over());
}

#[test]
fn a_foreign_sigkill_blames_nothing_and_three_in_a_row_stop_the_run() {
    let mut bench = Bench::one_lane(1, 1);
    for worker in 0..3 {
        assert_eq!(bench.gave_up, None);
        bench.ready_and_take_up(worker);
        bench.tell(worker, Event::Exited(Exit::Killed));
    }
    assert!(bench.completed.is_empty());
    assert!(bench.gave_up.unwrap().contains("killed from outside"));
    assert!(bench.scheduler.is_over());
}

#[test]
fn workers_that_die_side_by_side_count_as_one_failure() {
    let mut bench = Bench::one_lane(48, 200);
    (0..3).for_each(|worker| bench.tell(worker, segfault()));
    assert_eq!(bench.gave_up, None);
}

#[test]
fn an_item_that_hangs_twice_is_stalled() {
    let mut bench = Bench::one_lane(1, 1);
    for worker in 0..2 {
        bench.ready_and_take_up(worker);
        bench.wait(TIMEOUT);
        assert!(!bench.killed.contains(&worker));
        bench.wait(Duration::from_secs(1));
        assert!(bench.killed.contains(&worker));
        bench.tell(worker, Event::Exited(Exit::Killed));
    }
    assert_eq!(bench.problem(item(0)), Some(Problem::Stalled));
}

#[test]
fn a_start_and_an_end_can_stall_too() {
    let mut bench = Bench::one_lane(1, 1);
    bench.wait(2 * TIMEOUT);
    bench.tell(0, Event::Exited(Exit::Killed));
    let identity = bench.ready_and_take_up(1);
    bench.tell(1, done(identity, Finding::Good));
    bench.wait(2 * TIMEOUT);
    bench.tell(1, Event::Exited(Exit::Killed));
    assert_eq!(bench.killed, [0, 1].into());
    assert_eq!(bench.completed[&identity], Finding::Good);
}

#[test]
fn time_without_a_cpu_is_no_stall() {
    let mut bench = Bench::one_lane(1, 1);
    bench.ready_and_take_up(0);
    for _ in 0..4 {
        bench.wait(TIMEOUT / 2);
        bench.tell(0, Event::Starved(TIMEOUT / 2));
    }
    assert!(bench.killed.is_empty());
}

#[test]
fn a_worker_that_reports_what_it_was_not_given_is_killed() {
    for lie in [Event::Started(item(9)), done(item(0), Finding::Good), Event::Ready] {
        let mut bench = Bench::one_lane(1, 1);
        bench.tell(0, Event::Ready);
        bench.tell(0, lie);
        assert!(bench.killed.contains(&0) && bench.completed.is_empty());
    }
}

#[test]
fn a_dictionary_result_moves_to_a_fresh_worker_and_fails_only_there() {
    let mut bench = Bench::one_lane(1, 2);
    let first = bench.ready_and_take_up(0);
    bench.tell(0, done(first, Finding::Good));
    let second = bench.take_up(0);
    bench.tell(0, done(second, Finding::Dictionary));
    assert!(bench.finished.contains(&0) && !bench.completed.contains_key(&second));
    assert_eq!(bench.ready_and_take_up(1), second);
    bench.tell(1, done(second, Finding::Dictionary));
    assert_eq!(bench.problem(second), Some(Problem::Failed));
}

#[test]
fn warming_a_drivers_cache_counts_only_after_a_clean_exit() {
    let mut bench = Bench::new(1, true, std::slice::from_ref(&(0..1)));
    for (worker, exit) in [(0, segfault()), (1, Event::Exited(Exit::Clean))] {
        let identity = bench.ready_and_take_up(worker);
        bench.tell(worker, done(identity, Finding::Good));
        assert!(bench.completed.is_empty());
        bench.tell(worker, exit);
    }
    assert_eq!(bench.completed[&item(0)], Finding::Good);
}

#[test]
fn stopping_blames_nothing_and_starts_nothing() {
    let mut bench = Bench::one_lane(1, 5);
    bench.ready_and_take_up(0);
    bench.tell(0, segfault());
    bench.ready_and_take_up(1);
    bench.scheduler.stop(bench.now);
    bench.wait(Duration::ZERO);
    bench.killed.clone().into_iter().for_each(|w| bench.tell(w, Event::Exited(Exit::Killed)));
    assert!(bench.scheduler.is_over() && bench.completed.is_empty());
}

#[test]
fn whatever_the_order_of_events_exactly_the_guilty_are_blamed() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let jobs = [1, 2, 5, 20][random.usize(..4)];
        let mut bench = Bench::new(jobs, random.bool(), &[0..40, 40..41, 41..70]);
        let guilty: BTreeSet<_> = (0..random.usize(..8)).map(|_| item(random.u8(..70))).collect();
        let mut running = BTreeMap::<WorkerId, Vec<Hash>>::new();
        while !bench.scheduler.is_over() {
            let worker = *random.choice(bench.inbox.keys()).expect("a live worker");
            let threads = bench.scheduler.workers[&worker].threads;
            let Some(own) = running.get_mut(&worker) else {
                running.insert(worker, Vec::new());
                bench.tell(worker, Event::Ready);
                continue;
            };
            if bench.finished.contains(&worker) {
                bench.tell(worker, Event::Exited(Exit::Clean));
            } else if own.len() < threads && !bench.inbox[&worker].is_empty() && random.bool() {
                own.push(bench.take_up(worker));
            } else if !own.is_empty() {
                let identity = own.swap_remove(random.usize(..own.len()));
                let dies = guilty.contains(&identity);
                own.retain(|_| !dies);
                bench.tell(worker, if dies { segfault() } else { done(identity, Finding::Good) });
            }
            assert!(running.values().map(Vec::len).sum::<usize>() <= jobs, "seed {seed}");
        }
        assert_eq!((bench.completed.len(), &bench.gave_up), (70, &None), "seed {seed}");
        let blamed = bench.completed.keys().copied().filter(|&id| bench.problem(id).is_some());
        assert_eq!(blamed.collect::<BTreeSet<_>>(), guilty, "seed {seed}");
    }
}

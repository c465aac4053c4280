//! The memory limit, which is 1000 here.

use super::*;

fn killed() -> Event {
    Event::Exited(Exit::Killed)
}

impl Bench {
    fn held(&self, worker: WorkerId) -> usize {
        self.scheduler.workers[&worker].held()
    }

    fn compile(&mut self, worker: WorkerId, count: usize) {
        for _ in 0..count {
            let identity = self.take_up(worker);
            self.tell(worker, done(identity, Finding::Good));
        }
    }
}

#[test]
fn near_the_limit_fewer_items_run_at_once() {
    for (resident, held) in [(700, 8), (800, 2), (950, 1)] {
        let mut bench = Bench::one_lane(4, 50);
        bench.tell(0, Event::Resident(resident));
        bench.tell(0, Event::Ready);
        bench.compile(0, 10);
        assert_eq!(bench.held(0), held);
    }
}

#[test]
fn a_bloated_worker_finishes_its_items_and_is_gone_before_the_next_starts() {
    let mut bench = Bench::one_lane(2, 50);
    bench.tell(0, Event::Ready);
    bench.compile(0, 1);
    bench.tell(0, Event::Resident(800));
    bench.compile(0, 4);
    assert!(bench.finished.contains(&0) && bench.killed.is_empty() && bench.inbox.len() == 1);
    bench.tell(0, Event::Exited(Exit::Clean));
    bench.tell(1, Event::Ready);
    assert_eq!(bench.held(1), 4);
}

#[test]
fn an_item_fails_only_when_it_breaks_the_limit_in_a_fresh_worker() {
    let mut bench = Bench::one_lane(2, 2);
    let (light, heavy) = (bench.ready_and_take_up(0), bench.take_up(0));
    bench.tell(0, Event::Resident(1001));
    bench.tell(0, killed());
    assert_eq!(bench.ready_and_take_up(1), light);
    bench.tell(1, done(light, Finding::Good));
    bench.take_up(1);
    bench.tell(1, Event::Resident(1001));
    bench.tell(1, killed());
    assert!(!bench.completed.contains_key(&heavy));
    assert_eq!(bench.ready_and_take_up(2), heavy);
    bench.tell(2, Event::OutOfMemory);
    bench.tell(2, killed());
    let Finding::Problem(Problem::Failed, reason) = &bench.completed[&heavy] else { panic!() };
    assert!(reason.contains("memory limit of 1000 B"), "{reason}");
}

#[test]
fn a_retry_that_had_company_gets_all_the_memory_next_time() {
    let mut bench = Bench::one_lane(2, 50);
    bench.tell(0, Event::Ready);
    bench.compile(0, 1);
    let heavy = bench.take_up(0);
    bench.tell(0, segfault());
    assert_eq!(bench.ready_and_take_up(1), heavy);
    bench.tell(2, Event::Resident(300));
    bench.tell(2, Event::Ready);
    bench.tell(1, Event::Resident(800));
    bench.tell(1, killed());
    assert!(!bench.completed.contains_key(&heavy) && bench.inbox.len() == 1);
    bench.compile(2, bench.held(2));
    bench.tell(2, Event::Exited(Exit::Clean));
    assert_eq!((bench.ready_and_take_up(3), bench.inbox.len()), (heavy, 1));
}

#[test]
fn after_a_breach_the_pace_comes_back() {
    let mut bench = Bench::one_lane(2, 200);
    bench.tell(0, Event::Ready);
    bench.tell(0, Event::Resident(1001));
    bench.tell(0, killed());
    bench.tell(1, Event::Ready);
    assert_eq!(bench.held(1), 1);
    bench.compile(1, 70);
    assert_eq!(bench.held(1), 4);
}

#[test]
fn a_limit_too_small_for_any_worker_ends_the_run_and_blames_nothing() {
    let mut bench = Bench::one_lane(2, 5);
    for worker in 0..3 {
        bench.tell(worker, Event::Resident(1001));
        bench.tell(worker, killed());
    }
    assert!(bench.gave_up.unwrap().contains("memory limit") && bench.completed.is_empty());
}

#[test]
fn whatever_leaks_exactly_the_items_that_are_too_large_fail() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let jobs = [1, 2, 5, 40][random.usize(..4)];
        let mut bench = Bench::new(jobs, random.bool(), &[0..40, 40..41, 41..70]);
        let (base, leak) = (random.u64(10..600), random.u64(..80));
        let needs: Vec<u64> =
            (0..70).map(|_| [random.u64(..1200), 0, 0][random.usize(..3)]).collect();
        let need = |identity: &Hash| needs[usize::from(identity.0[0])].max(leak);
        // Each worker's memory when idle, and its started items.
        let mut workers = BTreeMap::<WorkerId, (u64, Vec<Hash>)>::new();
        for step in 0.. {
            assert!(step < 20_000, "seed {seed} does not end");
            let Some(&worker) = random.choice(bench.inbox.keys()) else { break };
            let threads = bench.scheduler.workers[&worker].threads;
            let (idle, own) = workers.entry(worker).or_insert((base, Vec::new()));
            let event = if bench.killed.contains(&worker) {
                killed()
            } else if bench.finished.contains(&worker) {
                Event::Exited(Exit::Clean)
            } else if bench.scheduler.is_starting(worker) {
                bench.scheduler.observe(worker, Event::Resident(base), bench.now);
                Event::Ready
            } else if own.len() < threads && !bench.inbox[&worker].is_empty() && random.bool() {
                own.push(bench.take_up(worker));
                Event::Resident(*idle + own.iter().map(need).sum::<u64>())
            } else if !own.is_empty() {
                *idle += leak;
                bench.tell(worker, done(own.swap_remove(random.usize(..own.len())), Finding::Good));
                Event::Resident(*idle + own.iter().map(need).sum::<u64>())
            } else {
                continue;
            };
            bench.tell(worker, event);
            let living = bench.scheduler.workers.values().filter(|state| !state.is_being_killed());
            assert!(living.map(|state| state.resident).sum::<u64>() <= MEMORY, "seed {seed}");
        }
        assert_eq!((bench.completed.len(), &bench.gave_up), (70, &None), "seed {seed}");
        for identity in (0..70).map(item) {
            let expected = (base + need(&identity) > MEMORY).then_some(Problem::Failed);
            assert_eq!(bench.problem(identity), expected, "seed {seed}");
        }
    }
}

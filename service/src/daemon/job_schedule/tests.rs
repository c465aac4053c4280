use Decision::{FindDueJobs, Kill, Start, Stop};

use super::*;

const SETTLE_DELAY: Duration = Duration::from_secs(10);

fn title(name: &str) -> Title {
    Title { name: name.into(), cache: name.into() }
}

fn job(name: &str, state_hash: u8) -> Job {
    Job { title: title(name), gpu: None, state_hash: Hash([state_hash; 16]) }
}

/// A schedule, with a simulated clock and machine.
struct World {
    schedule: JobSchedule,
    now: Duration,
    other_work: bool,
    machine_state: Option<Hold>,
}

impl World {
    /// A world in which the first search has found the jobs `due`.
    fn new(due: &[Job]) -> Self {
        let schedule = JobSchedule::new(Rules { settle: SETTLE_DELAY, while_playing: false });
        let mut world =
            Self { schedule, now: Duration::ZERO, other_work: false, machine_state: None };
        assert_eq!(world.wait(), [FindDueJobs(vec![])]);
        assert_eq!(world.event(Event::DueJobsFound(due.into())), []);
        world
    }

    /// A world in which the job `a` runs and the job `b` is due.
    fn busy() -> Self {
        let mut world = Self::new(&[job("a", 1), job("b", 1)]);
        assert_eq!(world.wait(), [Start(job("a", 1))]);
        world
    }

    fn decide(&mut self) -> Vec<Decision> {
        self.schedule.decide(self.other_work, || self.machine_state, self.now)
    }

    fn event(&mut self, event: Event) -> Vec<Decision> {
        self.schedule.observe(event, self.now);
        self.decide()
    }

    /// Ends the running job, and asserts that no other starts at once.
    fn end(&mut self, finished: bool) {
        assert_eq!(self.event(Event::Ended { finished }), []);
    }

    /// Sleeps until the deadline.
    fn wait(&mut self) -> Vec<Decision> {
        self.now = self.schedule.deadline().expect("there is something to wait for");
        self.decide()
    }

    fn is_idle(&self, held: Option<Hold>) -> bool {
        self.schedule.deadline().is_none() && self.schedule.describe().held == held
    }
}

#[test]
fn jobs_run_one_at_a_time_and_then_no_timer_is_left() {
    let mut world = World::busy();
    assert_eq!(world.wait(), []);
    world.end(true);
    assert_eq!(world.wait(), [Start(job("b", 1))]);
    world.end(true);
    assert!(world.is_idle(None));
}

#[test]
fn a_burst_of_changes_makes_one_search_after_the_last() {
    let mut world = World::new(&[]);
    for _ in 0..5 {
        world.now += SETTLE_DELAY / 2;
        assert_eq!(world.event(Event::DriverChanged), []);
    }
    assert_eq!(world.schedule.deadline(), Some(world.now + SETTLE_DELAY));
    assert_eq!(world.wait(), [FindDueJobs(vec![])]);
    world.event(Event::DriverChanged);
    assert!(world.is_idle(None), "searches do not overlap");
    world.event(Event::DueJobsFound(vec![]));
    assert_eq!(world.wait(), [FindDueJobs(vec![])]);
}

#[test]
fn a_program_stops_the_job_and_its_end_brings_a_search() {
    let mut world = World::busy();
    assert_eq!(world.event(Event::Playing(7, title("c"))), [Stop]);
    world.end(false);
    world.event(Event::Left(6));
    assert!(world.is_idle(Some(Hold::Playing)));
    world.event(Event::Left(7));
    assert_eq!(world.wait(), [Start(job("a", 1))]);
    let mut later = std::iter::repeat_with(|| world.wait()).flatten();
    assert_eq!(later.next(), Some(FindDueJobs(vec![title("c")])));
}

#[test]
fn a_job_that_does_not_make_way_is_killed() {
    let mut world = World::busy();
    world.other_work = true;
    assert_eq!(world.decide(), [Stop]);
    assert!(world.schedule.job_runs());
    assert_eq!(world.wait(), [Kill]);
    assert!(!world.schedule.job_runs());
    world.end(false);
    assert!(world.is_idle(Some(Hold::OtherWork)));
}

#[test]
fn low_power_or_memory_stops_a_job_and_is_then_checked_ever_more_rarely() {
    for hold in [Hold::Battery, Hold::Memory] {
        let mut world = World::busy();
        world.machine_state = Some(hold);
        assert_eq!(world.wait(), [Stop]);
        world.end(false);
        (0..10).for_each(|_| assert_eq!(world.wait(), []));
        assert_eq!(world.schedule.deadline(), Some(world.now + MAX_MACHINE_CHECK_INTERVAL));
        assert_eq!(world.schedule.describe().held, Some(hold));
        world.machine_state = None;
        assert_eq!(world.wait(), [Start(job("a", 1))]);
    }
}

#[test]
fn a_pause_holds_one_cache_or_all() {
    let mut world = World::busy();
    assert_eq!(world.event(Event::Pause(Some("a".into()), true)), [Stop]);
    world.end(false);
    assert_eq!(world.wait(), [Start(job("b", 1))]);
    assert_eq!(world.event(Event::Pause(None, true)), [Stop]);
    world.end(false);
    assert!(world.is_idle(Some(Hold::Paused)));
    world.event(Event::Pause(Some("b".into()), false));
    assert_eq!(world.wait(), [Start(job("b", 1))]);
}

#[test]
fn a_job_that_keeps_dying_is_left_until_something_changes() {
    let mut world = World::new(&[job("a", 1)]);
    for _ in 0..MAX_ATTEMPTS {
        assert_eq!(world.wait(), [Start(job("a", 1))]);
        world.end(false);
    }
    world.event(Event::DueJobsFound(vec![job("a", 1)]));
    assert!(world.is_idle(None));
    world.event(Event::DueJobsFound(vec![job("a", 2)]));
    assert_eq!(world.wait(), [Start(job("a", 2))]);
}

#[test]
fn an_update_during_a_job_makes_it_due_again() {
    let mut world = World::busy();
    world.event(Event::DueJobsFound(vec![job("a", 2)]));
    world.end(true);
    assert_eq!(world.wait(), [Start(job("a", 2))]);
}

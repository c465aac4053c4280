use Decision::{Kill, Start, Stop, Survey};

use super::*;

const SETTLE: Duration = Duration::from_secs(10);

fn title(name: &str) -> Title {
    Title { name: name.into(), cache: name.into() }
}

fn chore(name: &str, mark: u8) -> Chore {
    Chore { title: title(name), gpu: Hash::default(), mark: Hash([mark; 16]) }
}

/// An agenda, with the clock and the machine around it.
struct World {
    agenda: Agenda,
    now: Duration,
    other_work: bool,
    gauges: Option<Hold>,
}

impl World {
    /// One in which the first survey has found `due`.
    fn new(due: &[Chore]) -> Self {
        let agenda = Agenda::new(Rules { settle: SETTLE, while_playing: false });
        let mut world = Self { agenda, now: Duration::ZERO, other_work: false, gauges: None };
        assert_eq!(world.wait(), [Survey(vec![])]);
        assert_eq!(world.event(Event::Surveyed(due.into())), []);
        world
    }

    /// One in which the first of `a` and `b` runs.
    fn busy() -> Self {
        let mut world = Self::new(&[chore("a", 1), chore("b", 1)]);
        assert_eq!(world.wait(), [Start(chore("a", 1))]);
        world
    }

    fn decide(&mut self) -> Vec<Decision> {
        self.agenda.decide(self.other_work, || self.gauges, self.now)
    }

    fn event(&mut self, event: Event) -> Vec<Decision> {
        self.agenda.observe(event, self.now);
        self.decide()
    }

    /// Ends the chore, which starts nothing at once.
    fn end(&mut self, finished: bool) {
        assert_eq!(self.event(Event::Ended { finished }), []);
    }

    /// Sleeps until the deadline.
    fn wait(&mut self) -> Vec<Decision> {
        self.now = self.agenda.deadline().expect("there is something to wait for");
        self.decide()
    }

    fn rests(&self, held: Option<Hold>) -> bool {
        self.agenda.deadline().is_none() && self.agenda.describe().held == held
    }
}

#[test]
fn chores_run_one_at_a_time_and_then_no_timer_is_left() {
    let mut world = World::busy();
    assert_eq!(world.wait(), []);
    world.end(true);
    assert_eq!(world.wait(), [Start(chore("b", 1))]);
    world.end(true);
    assert!(world.rests(None));
}

#[test]
fn a_burst_of_changes_makes_one_survey_after_the_last() {
    let mut world = World::new(&[]);
    for _ in 0..5 {
        world.now += SETTLE / 2;
        assert_eq!(world.event(Event::Touched), []);
    }
    assert_eq!(world.agenda.deadline(), Some(world.now + SETTLE));
    assert_eq!(world.wait(), [Survey(vec![])]);
    world.event(Event::Touched);
    assert!(world.rests(None), "surveys do not overlap");
    world.event(Event::Surveyed(vec![]));
    assert_eq!(world.wait(), [Survey(vec![])]);
}

#[test]
fn a_program_stops_the_chore_and_its_end_brings_a_survey() {
    let mut world = World::busy();
    assert_eq!(world.event(Event::Playing(7, title("c"))), [Stop]);
    world.end(false);
    world.event(Event::Left(6));
    assert!(world.rests(Some(Hold::Playing)));
    world.event(Event::Left(7));
    assert_eq!(world.wait(), [Start(chore("a", 1))]);
    let mut later = std::iter::repeat_with(|| world.wait()).flatten();
    assert_eq!(later.next(), Some(Survey(vec![title("c")])));
}

#[test]
fn a_chore_that_does_not_make_way_is_killed() {
    let mut world = World::busy();
    world.other_work = true;
    assert_eq!(world.decide(), [Stop]);
    assert!(world.agenda.chore_runs());
    assert_eq!(world.wait(), [Kill]);
    assert!(!world.agenda.chore_runs());
    world.end(false);
    assert!(world.rests(Some(Hold::OtherWork)));
}

#[test]
fn the_gauges_stop_a_chore_and_are_then_read_ever_more_rarely() {
    for hold in [Hold::Battery, Hold::Memory] {
        let mut world = World::busy();
        world.gauges = Some(hold);
        assert_eq!(world.wait(), [Stop]);
        world.end(false);
        (0..10).for_each(|_| assert_eq!(world.wait(), []));
        assert_eq!(world.agenda.deadline(), Some(world.now + LONGEST_WAIT));
        assert_eq!(world.agenda.describe().held, Some(hold));
        world.gauges = None;
        assert_eq!(world.wait(), [Start(chore("a", 1))]);
    }
}

#[test]
fn a_pause_holds_one_cache_or_all() {
    let mut world = World::busy();
    assert_eq!(world.event(Event::Pause(Some("a".into()), true)), [Stop]);
    world.end(false);
    assert_eq!(world.wait(), [Start(chore("b", 1))]);
    assert_eq!(world.event(Event::Pause(None, true)), [Stop]);
    world.end(false);
    assert!(world.rests(Some(Hold::Paused)));
    world.event(Event::Pause(Some("b".into()), false));
    assert_eq!(world.wait(), [Start(chore("b", 1))]);
}

#[test]
fn a_chore_that_keeps_dying_is_left_until_something_changes() {
    let mut world = World::new(&[chore("a", 1)]);
    for _ in 0..TRIES {
        assert_eq!(world.wait(), [Start(chore("a", 1))]);
        world.end(false);
    }
    world.event(Event::Surveyed(vec![chore("a", 1)]));
    assert!(world.rests(None));
    world.event(Event::Surveyed(vec![chore("a", 2)]));
    assert_eq!(world.wait(), [Start(chore("a", 2))]);
}

#[test]
fn an_update_during_a_chore_makes_it_due_again() {
    let mut world = World::busy();
    world.event(Event::Surveyed(vec![chore("a", 2)]));
    world.end(true);
    assert_eq!(world.wait(), [Start(chore("a", 2))]);
}

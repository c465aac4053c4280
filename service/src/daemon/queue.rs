//! Who has the turn. Events and the time go in, and answers come out.
//!
//! It needs no timer: whoever waits keeps asking, and that moves the clock.

use std::{collections::BTreeMap, time::Duration};

use vkwarm_protocol::daemon::{Answer, Queued, Rank, WorkState};

/// Names a connection. Later ones have higher numbers.
pub type Id = u64;

/// A member that says nothing for this long, as after Ctrl-Z, is passed over.
const SILENCE: Duration = Duration::from_secs(3);
/// How long the next in line waits for the last one's workers to end.
const HANDOVER: Duration = Duration::from_secs(2);

#[derive(Debug)]
struct Member {
    rank: Rank,
    name: String,
    paused: bool,
    heard: Duration,
    has_turn: bool,
    /// When it lost the turn, until it says that its workers have ended.
    leaving: Option<Duration>,
    /// The last answer, unless it has asked again since.
    told: Option<Answer>,
}

#[derive(Debug, Default)]
pub struct Queue {
    members: BTreeMap<Id, Member>,
}

impl Queue {
    /// Takes a member's word. Its first one adds it.
    pub fn hear(&mut self, id: Id, rank: Rank, name: String, stance: WorkState, now: Duration) {
        let before = self.members.remove(&id);
        let has_turn = before.as_ref().is_some_and(|it| it.has_turn);
        let leaving = before.and_then(|it| it.leaving).filter(|_| stance.working);
        let paused = stance.paused;
        let member = Member { rank, name, paused, heard: now, has_turn, leaving, told: None };
        self.members.insert(id, member);
    }

    pub fn leave(&mut self, id: Id) {
        self.members.remove(&id);
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The answers to send now. Nobody gets the turn while `chore_runs`.
    pub fn decide(&mut self, chore_runs: bool, now: Duration) -> Vec<(Id, Answer)> {
        let first = self.first(now);
        for (&id, member) in &mut self.members {
            if Some(id) != first && std::mem::take(&mut member.has_turn) {
                member.leaving = Some(now);
            }
        }
        let lingers = |member: &Member| member.leaving.is_some_and(|since| now < since + HANDOVER);
        let is_clear = !chore_runs && !self.members.values().any(lingers);
        let ahead = first.map(|id| (self.members[&id].rank, self.members[&id].name.clone()));
        let mut answers = Vec::new();
        for (&id, member) in &mut self.members {
            member.has_turn |= Some(id) == first && is_clear;
            let answer = match &ahead {
                _ if member.has_turn => Answer::Go,
                Some((rank, name)) if Some(id) != first => Answer::Behind(*rank, name.clone()),
                _ => Answer::NotYet,
            };
            if member.told.replace(answer.clone()).as_ref() != Some(&answer) {
                answers.push((id, answer));
            }
        }
        answers
    }

    /// Who should have the turn. A paused holder keeps it until another has use for it.
    fn first(&self, now: Duration) -> Option<Id> {
        let order = self.in_order();
        let is_ready = |member: &Member| !member.paused && now < member.heard + SILENCE;
        let ready = order.iter().find(|(_, member)| is_ready(member));
        ready.or_else(|| order.iter().find(|(_, member)| member.has_turn)).map(|&(id, _)| id)
    }

    /// The latest launch is the one that the user is looking at. Others are served as they came.
    fn in_order(&self) -> Vec<(Id, &Member)> {
        let mut order: Vec<_> = self.members.iter().map(|(&id, member)| (id, member)).collect();
        order.sort_by_key(|&(id, member)| match member.rank {
            Rank::Launch => (member.rank, false, Id::MAX - id),
            Rank::User => (member.rank, !member.has_turn, id),
        });
        order
    }

    pub fn describe(&self) -> Vec<Queued> {
        let queued =
            |it: &Member| Queued { name: it.name.clone(), rank: it.rank, has_turn: it.has_turn };
        self.in_order().into_iter().map(|(_, member)| queued(member)).collect()
    }
}

#[cfg(test)]
mod tests {
    use Answer::{Go, NotYet};
    use Rank::{Launch, User};

    use super::*;

    const READY: WorkState = WorkState { paused: false, working: false };
    const WORKING: WorkState = WorkState { paused: false, working: true };

    fn say(queue: &mut Queue, at: u64, id: Id, rank: Rank, stance: WorkState) -> Vec<(Id, Answer)> {
        queue.hear(id, rank, id.to_string(), stance, Duration::from_secs(at));
        queue.decide(false, Duration::from_secs(at))
    }

    fn behind(rank: Rank, id: Id) -> Answer {
        Answer::Behind(rank, id.to_string())
    }

    #[test]
    fn users_are_served_as_they_came_and_every_question_gets_an_answer() {
        let queue = &mut Queue::default();
        assert_eq!(say(queue, 0, 2, User, READY), [(2, Go)]);
        assert_eq!(say(queue, 0, 3, User, READY), [(3, behind(User, 2))]);
        assert_eq!(say(queue, 0, 1, User, READY), [(1, behind(User, 2))]);
        assert_eq!(say(queue, 1, 2, User, WORKING), [(2, Go)]);
        queue.leave(2);
        assert_eq!(queue.decide(false, Duration::from_secs(1)), [(1, Go), (3, behind(User, 1))]);
    }

    #[test]
    fn the_latest_launch_goes_first_once_the_last_workers_have_ended() {
        for holder in [User, Launch] {
            let queue = &mut Queue::default();
            say(queue, 0, 1, holder, READY);
            assert_eq!(say(queue, 0, 2, Launch, READY), [(1, behind(Launch, 2)), (2, NotYet)]);
            assert_eq!(say(queue, 1, 1, holder, WORKING), [(1, behind(Launch, 2))]);
            assert_eq!(say(queue, 1, 1, holder, READY), [(1, behind(Launch, 2)), (2, Go)]);
        }
    }

    #[test]
    fn a_paused_holder_keeps_the_turn_only_while_nobody_wants_it() {
        let queue = &mut Queue::default();
        say(queue, 0, 1, Launch, READY);
        assert_eq!(say(queue, 0, 1, Launch, WorkState { paused: true, working: true }), [(1, Go)]);
        assert_eq!(say(queue, 0, 2, User, READY), [(1, behind(User, 2)), (2, NotYet)]);
        assert!(say(queue, 0, 1, Launch, WorkState { paused: true, ..READY }).contains(&(2, Go)));
    }

    #[test]
    fn a_silent_holder_holds_nobody_up_for_long() {
        let queue = &mut Queue::default();
        say(queue, 0, 1, User, READY);
        assert_eq!(say(queue, 2, 2, User, READY), [(2, behind(User, 1))]);
        assert_eq!(say(queue, 3, 2, User, READY), [(1, behind(User, 2)), (2, NotYet)]);
        assert_eq!(say(queue, 5, 2, User, READY), [(2, Go)]);
        assert_eq!(say(queue, 6, 1, User, WORKING), [(1, behind(User, 2))]);
    }

    #[test]
    fn the_turn_waits_for_a_chore_to_end() {
        let mut queue = Queue::default();
        queue.hear(1, Launch, "1".into(), READY, Duration::ZERO);
        assert_eq!(queue.decide(true, Duration::ZERO), [(1, NotYet)]);
        assert_eq!(queue.decide(false, Duration::ZERO), [(1, Go)]);
    }

    #[test]
    fn whatever_happens_one_at_most_has_the_turn_and_one_that_keeps_asking_gets_it() {
        for seed in 0..200 {
            let (mut random, mut queue) = (fastrand::Rng::with_seed(seed), Queue::default());
            let (mut told, mut now) = (BTreeMap::new(), 0);
            for _ in 0..50 {
                let (id, rank) =
                    [(1, User), (2, Launch), (3, User), (4, Launch)][random.usize(..4)];
                let stance = WorkState { paused: random.u8(..4) == 0, working: random.bool() };
                now += random.u64(..2);
                told.extend(say(&mut queue, now, id, rank, stance));
                if random.u8(..5) == 0 {
                    queue.leave(id);
                    told.remove(&id);
                }
                assert!(told.values().filter(|&answer| *answer == Go).count() <= 1, "seed {seed}");
            }
            let mut answers = (now..now + 6).flat_map(|at| say(&mut queue, at, 5, User, READY));
            assert!(answers.any(|answer| answer == (5, Go)), "seed {seed}");
        }
    }
}

//! Which command has the turn, the right to run workers. Events and the time go in, and answers
//! come out.
//!
//! The queue needs no timer: a waiting command keeps sending its state, and each message brings the
//! time.

use std::{collections::BTreeMap, time::Duration};

use vkwarm_protocol::daemon::{Answer, Queued, Rank, WorkState};

/// Names a connection. Later ones have higher numbers.
pub type Id = u64;

/// A member that has sent nothing for this long, as after Ctrl-Z, is passed over.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(3);
/// How long the next member waits for the workers of the previous holder of the turn to end.
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug)]
struct Member {
    rank: Rank,
    name: String,
    paused: bool,
    /// When the member last sent its state.
    last_message_at: Duration,
    has_turn: bool,
    /// When the member lost the turn. `None` once it has reported that its workers have ended.
    lost_turn_at: Option<Duration>,
    /// The last answer that the member was sent. `None` if it has sent its state again since.
    last_answer: Option<Answer>,
}

#[derive(Debug, Default)]
pub struct Queue {
    members: BTreeMap<Id, Member>,
}

impl Queue {
    /// Records the state that a member has sent. A member's first message adds it to the queue.
    pub fn update(&mut self, id: Id, rank: Rank, name: String, state: WorkState, now: Duration) {
        let before = self.members.remove(&id);
        let has_turn = before.as_ref().is_some_and(|it| it.has_turn);
        let lost_turn_at = before.and_then(|it| it.lost_turn_at).filter(|_| state.working);
        let paused = state.paused;
        let member = Member {
            rank,
            name,
            paused,
            last_message_at: now,
            has_turn,
            lost_turn_at,
            last_answer: None,
        };
        self.members.insert(id, member);
    }

    /// Removes the member whose connection has closed.
    pub fn leave(&mut self, id: Id) {
        self.members.remove(&id);
    }

    /// Whether no command has the turn or waits for it.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The answers to send now. No member gets the turn while one of the daemon's own jobs runs.
    pub fn decide(&mut self, job_runs: bool, now: Duration) -> Vec<(Id, Answer)> {
        let first = self.first(now);
        for (&id, member) in &mut self.members {
            if Some(id) != first && std::mem::take(&mut member.has_turn) {
                member.lost_turn_at = Some(now);
            }
        }
        let is_still_stopping = |member: &Member| {
            member.lost_turn_at.is_some_and(|since| now < since + HANDOVER_TIMEOUT)
        };
        let is_clear = !job_runs && !self.members.values().any(is_still_stopping);
        let ahead = first.map(|id| (self.members[&id].rank, self.members[&id].name.clone()));
        let mut answers = Vec::new();
        for (&id, member) in &mut self.members {
            member.has_turn |= Some(id) == first && is_clear;
            let answer = match &ahead {
                _ if member.has_turn => Answer::Go,
                Some((rank, name)) if Some(id) != first => Answer::Behind(*rank, name.clone()),
                _ => Answer::NotYet,
            };
            if member.last_answer.replace(answer.clone()).as_ref() != Some(&answer) {
                answers.push((id, answer));
            }
        }
        answers
    }

    /// The member that should have the turn. A paused or silent holder keeps it until another is
    /// ready.
    fn first(&self, now: Duration) -> Option<Id> {
        let order = self.in_order();
        let is_ready =
            |member: &Member| !member.paused && now < member.last_message_at + SILENCE_TIMEOUT;
        let ready = order.iter().find(|(_, member)| is_ready(member));
        ready.or_else(|| order.iter().find(|(_, member)| member.has_turn)).map(|&(id, _)| id)
    }

    /// The members in order of priority: launches first, the latest (which the user is looking at)
    /// ahead, and then other commands in order of arrival.
    fn in_order(&self) -> Vec<(Id, &Member)> {
        let mut order: Vec<_> = self.members.iter().map(|(&id, member)| (id, member)).collect();
        order.sort_by_key(|&(id, member)| match member.rank {
            Rank::Launch => (member.rank, false, Id::MAX - id),
            Rank::User => (member.rank, !member.has_turn, id),
        });
        order
    }

    /// The members in order of priority, for `vkwarm status`.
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

    fn send_state(
        queue: &mut Queue,
        at: u64,
        id: Id,
        rank: Rank,
        state: WorkState,
    ) -> Vec<(Id, Answer)> {
        queue.update(id, rank, id.to_string(), state, Duration::from_secs(at));
        queue.decide(false, Duration::from_secs(at))
    }

    fn behind(rank: Rank, id: Id) -> Answer {
        Answer::Behind(rank, id.to_string())
    }

    #[test]
    fn users_are_served_as_they_came_and_every_question_gets_an_answer() {
        let queue = &mut Queue::default();
        assert_eq!(send_state(queue, 0, 2, User, READY), [(2, Go)]);
        assert_eq!(send_state(queue, 0, 3, User, READY), [(3, behind(User, 2))]);
        assert_eq!(send_state(queue, 0, 1, User, READY), [(1, behind(User, 2))]);
        assert_eq!(send_state(queue, 1, 2, User, WORKING), [(2, Go)]);
        queue.leave(2);
        assert_eq!(queue.decide(false, Duration::from_secs(1)), [(1, Go), (3, behind(User, 1))]);
    }

    #[test]
    fn the_latest_launch_goes_first_once_the_last_workers_have_ended() {
        for holder in [User, Launch] {
            let queue = &mut Queue::default();
            send_state(queue, 0, 1, holder, READY);
            assert_eq!(
                send_state(queue, 0, 2, Launch, READY),
                [(1, behind(Launch, 2)), (2, NotYet)]
            );
            assert_eq!(send_state(queue, 1, 1, holder, WORKING), [(1, behind(Launch, 2))]);
            assert_eq!(send_state(queue, 1, 1, holder, READY), [(1, behind(Launch, 2)), (2, Go)]);
        }
    }

    #[test]
    fn a_paused_holder_keeps_the_turn_only_while_nobody_wants_it() {
        let queue = &mut Queue::default();
        send_state(queue, 0, 1, Launch, READY);
        assert_eq!(
            send_state(queue, 0, 1, Launch, WorkState { paused: true, working: true }),
            [(1, Go)]
        );
        assert_eq!(send_state(queue, 0, 2, User, READY), [(1, behind(User, 2)), (2, NotYet)]);
        assert!(
            send_state(queue, 0, 1, Launch, WorkState { paused: true, ..READY }).contains(&(2, Go))
        );
    }

    #[test]
    fn a_silent_holder_holds_nobody_up_for_long() {
        let queue = &mut Queue::default();
        send_state(queue, 0, 1, User, READY);
        assert_eq!(send_state(queue, 2, 2, User, READY), [(2, behind(User, 1))]);
        assert_eq!(send_state(queue, 3, 2, User, READY), [(1, behind(User, 2)), (2, NotYet)]);
        assert_eq!(send_state(queue, 5, 2, User, READY), [(2, Go)]);
        assert_eq!(send_state(queue, 6, 1, User, WORKING), [(1, behind(User, 2))]);
    }

    #[test]
    fn the_turn_waits_for_a_job_to_end() {
        let mut queue = Queue::default();
        queue.update(1, Launch, "1".into(), READY, Duration::ZERO);
        assert_eq!(queue.decide(true, Duration::ZERO), [(1, NotYet)]);
        assert_eq!(queue.decide(false, Duration::ZERO), [(1, Go)]);
    }

    #[test]
    fn whatever_happens_one_at_most_has_the_turn_and_one_that_keeps_asking_gets_it() {
        for seed in 0..200 {
            let (mut random, mut queue) = (fastrand::Rng::with_seed(seed), Queue::default());
            let (mut last_answer, mut now) = (BTreeMap::new(), 0);
            for _ in 0..50 {
                let (id, rank) =
                    [(1, User), (2, Launch), (3, User), (4, Launch)][random.usize(..4)];
                let state = WorkState { paused: random.u8(..4) == 0, working: random.bool() };
                now += random.u64(..2);
                last_answer.extend(send_state(&mut queue, now, id, rank, state));
                if random.u8(..5) == 0 {
                    queue.leave(id);
                    last_answer.remove(&id);
                }
                assert!(
                    last_answer.values().filter(|&answer| *answer == Go).count() <= 1,
                    "seed {seed}"
                );
            }
            let mut answers =
                (now..now + 6).flat_map(|at| send_state(&mut queue, at, 5, User, READY));
            assert!(answers.any(|answer| answer == (5, Go)), "seed {seed}");
        }
    }
}

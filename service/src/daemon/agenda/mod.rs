//! When the daemon's own chores run. Events and the time go in, and decisions come out.
//!
//! A chore that has to make way is ended and started again later, so held work has no process,
//! lock or memory. With nothing to do or to wait for, there is no [deadline](Agenda::deadline).

#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    time::Duration,
};

use vkwarm_protocol::daemon::{Hold, Overview, Title};
use vkwarm_recipe::Hash;

use super::queue::Id;

/// How often the gauges are read beside a chore, and how long all must be quiet before one.
const GLANCE: Duration = Duration::from_secs(1);
/// While the gauges say no, they are read ever more rarely, down to this.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// How long a chore gets to save its work before it is killed.
const GRACE: Duration = Duration::from_millis(1500);
/// How often a chore may be ended by someone else before it is given up.
const TRIES: u8 = 3;

/// One cache to bring up to date.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chore {
    pub title: Title,
    /// The GPU that the program last used.
    pub gpu: Hash,
    /// Stands for the driver and the recordings that made it due.
    pub mark: Hash,
}

#[derive(Debug)]
pub enum Event {
    /// The driver's files may have changed.
    Touched,
    Playing(Id, Title),
    /// A connection has closed.
    Left(Id),
    /// `vkwarm pause` or `resume`, for one cache or for all.
    Pause(Option<OsString>, bool),
    /// The survey found these to be due, the most urgent first.
    Surveyed(Vec<Chore>),
    /// The chore's process has gone: `finished` if it ran its course, well or badly.
    Ended {
        finished: bool,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub enum Decision {
    /// Find out what is due, with these caches that were played since the last time.
    Survey(Vec<Title>),
    Start(Chore),
    Stop,
    Kill,
}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// How long nothing must have changed before a survey.
    pub settle: Duration,
    pub while_playing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Working,
    Stopping { kill_at: Duration },
    Killed,
}

#[derive(Debug)]
pub struct Agenda {
    rules: Rules,
    playing: BTreeMap<Id, Title>,
    played: Vec<Title>,
    all_paused: bool,
    /// The caches for which the opposite of `all_paused` holds.
    exceptions: BTreeSet<OsString>,
    survey_at: Option<Duration>,
    surveying: bool,
    due: Vec<Chore>,
    /// The mark of each cache's last chore that is over. A failure is not tried in a loop.
    over: BTreeMap<OsString, Hash>,
    running: Option<(Chore, Phase)>,
    strikes: u8,
    gauge_at: Option<Duration>,
    /// How long to leave the gauges after they next say no.
    patience: Duration,
    held: Option<Hold>,
}

impl Agenda {
    /// An agenda that begins with a survey, since anything may have changed before.
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            playing: BTreeMap::new(),
            played: Vec::new(),
            all_paused: false,
            exceptions: BTreeSet::new(),
            survey_at: Some(rules.settle),
            surveying: false,
            due: Vec::new(),
            over: BTreeMap::new(),
            running: None,
            strikes: 0,
            gauge_at: None,
            patience: GLANCE,
            held: None,
        }
    }

    /// Takes note of an event. Call [`decide`](Self::decide) afterwards.
    pub fn observe(&mut self, event: Event, now: Duration) {
        match event {
            Event::Touched => self.survey_at = Some(now + self.rules.settle),
            Event::Playing(id, title) => drop(self.playing.insert(id, title)),
            Event::Left(id) => {
                let Some(title) = self.playing.remove(&id) else { return };
                self.played.retain(|known| known.cache != title.cache);
                self.played.push(title);
                self.survey_at = Some(now + self.rules.settle);
            }
            Event::Pause(None, paused) => {
                (self.all_paused, self.exceptions) = (paused, BTreeSet::new());
            }
            Event::Pause(Some(cache), paused) if paused == self.all_paused => {
                self.exceptions.remove(&cache);
            }
            Event::Pause(Some(cache), _) => drop(self.exceptions.insert(cache)),
            Event::Surveyed(chores) => (self.surveying, self.due) = (false, chores),
            Event::Ended { finished } => self.end(finished),
        }
        self.due.retain(|chore| self.over.get(&chore.title.cache) != Some(&chore.mark));
    }

    fn end(&mut self, finished: bool) {
        let Some((chore, phase)) = self.running.take() else { return };
        self.strikes += u8::from(phase == Phase::Working);
        if finished || self.strikes == TRIES {
            self.over.insert(chore.title.cache, chore.mark);
            (self.strikes, self.patience) = (0, GLANCE);
        }
    }

    /// What to do now. `gauges` says whether the machine is in no state for chores.
    pub fn decide(
        &mut self,
        other_work: bool,
        gauges: impl FnOnce() -> Option<Hold>,
        now: Duration,
    ) -> Vec<Decision> {
        let mut decisions = Vec::new();
        if !self.surveying && self.survey_at.take_if(|at| *at <= now).is_some() {
            self.surveying = true;
            decisions.push(Decision::Survey(std::mem::take(&mut self.played)));
        }
        let is_clear = self.look(other_work, gauges, now);
        match &mut self.running {
            Some((_, phase @ Phase::Working)) if self.held.is_some() => {
                *phase = Phase::Stopping { kill_at: now + GRACE };
                decisions.push(Decision::Stop);
            }
            Some((_, phase)) if matches!(*phase, Phase::Stopping { kill_at } if kill_at <= now) => {
                *phase = Phase::Killed;
                decisions.push(Decision::Kill);
            }
            None if is_clear => {
                self.running = self.next().map(|chore| (chore.clone(), Phase::Working));
                decisions.extend(self.next().cloned().map(Decision::Start));
            }
            _ => {}
        }
        decisions
    }

    /// Works out what holds the chores back, and says whether the gauges have just shown nothing.
    fn look(&mut self, other: bool, gauges: impl FnOnce() -> Option<Hold>, now: Duration) -> bool {
        let has_work = self.running.is_some() || !self.due.is_empty();
        let hold = match self.next() {
            None if has_work || self.all_paused => Some(Hold::Paused),
            None => None,
            Some(_) if !self.playing.is_empty() && !self.rules.while_playing => Some(Hold::Playing),
            Some(_) => other.then_some(Hold::OtherWork),
        };
        if hold.is_some() || !has_work {
            (self.held, self.gauge_at) = (hold, None);
            return false;
        }
        if self.gauge_at.is_none() {
            (self.held, self.gauge_at) = (None, Some(now + GLANCE));
        }
        if self.gauge_at.is_some_and(|at| now < at) {
            return false;
        }
        self.held = gauges();
        self.gauge_at = Some(now + if self.held.is_some() { self.patience } else { GLANCE });
        if self.held.is_some() {
            self.patience = LONGEST_WAIT.min(self.patience * 2);
        }
        self.held.is_none()
    }

    /// The chore that runs or else the one to start, leaving out what is paused.
    fn next(&self) -> Option<&Chore> {
        let is_free = |it: &&Chore| self.all_paused == self.exceptions.contains(&it.title.cache);
        match &self.running {
            Some((chore, _)) => Some(chore).filter(is_free),
            None => self.due.iter().find(is_free),
        }
    }

    /// When [`decide`](Self::decide) must be called even if nothing happens.
    pub fn deadline(&self) -> Option<Duration> {
        let kill_at = match self.running {
            Some((_, Phase::Stopping { kill_at })) => Some(kill_at),
            _ => None,
        };
        let survey_at = self.survey_at.filter(|_| !self.surveying);
        [survey_at, self.gauge_at, kill_at].into_iter().flatten().min()
    }

    /// Whether a chore may have workers.
    pub fn chore_runs(&self) -> bool {
        self.running.as_ref().is_some_and(|(_, phase)| *phase != Phase::Killed)
    }

    /// Its part of the overview.
    pub fn describe(&self) -> Overview {
        let running = self.running.as_ref().map(|(chore, _)| chore);
        let waiting = self.due.iter().filter(|&chore| Some(chore) != running);
        Overview {
            playing: self.playing.values().map(|title| title.name.clone()).collect(),
            looking: self.surveying || self.survey_at.is_some(),
            warming: running.map(|chore| chore.title.name.clone()),
            due: waiting.map(|chore| chore.title.name.clone()).collect(),
            held: self.held,
            ..Overview::default()
        }
    }
}

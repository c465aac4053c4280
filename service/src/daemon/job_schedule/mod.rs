//! When the daemon's own jobs run, as a state machine: events and the time go in, decisions come
//! out.
//!
//! A job that has to yield is ended and started again later, so held work has no process, lock or
//! memory. With nothing to do or to wait for, there is no [deadline](JobSchedule::deadline).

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

/// How often power and memory are checked during a job, and how long nothing must hold jobs back
/// before one starts.
const MACHINE_CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// While power or memory holds jobs back, the time between checks doubles up to this.
const MAX_MACHINE_CHECK_INTERVAL: Duration = Duration::from_secs(60);
/// How long a job that was told to stop has to save its work before it is killed.
const STOP_TIMEOUT: Duration = Duration::from_millis(1500);
/// How often a job's process may end unfinished, without the daemon stopping it, before the job is
/// given up.
const MAX_ATTEMPTS: u8 = 3;

/// One cache to bring up to date.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub title: Title,
    /// The GPU that the program last used. `None` stands for the default one.
    pub gpu: Option<Hash>,
    /// A hash of the driver's files, the GPU and the launch that made the job due.
    pub state_hash: Hash,
}

#[derive(Debug)]
pub enum Event {
    /// The driver's files may have changed.
    DriverChanged,
    Playing(Id, Title),
    /// A connection has closed.
    Left(Id),
    /// `vkwarm pause` or `resume`, for one cache or for all.
    Pause(Option<OsString>, bool),
    /// A search found these jobs to be due, the most urgent first.
    DueJobsFound(Vec<Job>),
    /// The job's process has ended. It `finished` if it succeeded or failed without being
    /// interrupted.
    Ended {
        finished: bool,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub enum Decision {
    /// Search for due jobs. These caches were played since the last search.
    FindDueJobs(Vec<Title>),
    Start(Job),
    Stop,
    Kill,
}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// How long after the last driver change or program exit the search for due jobs begins.
    pub settle: Duration,
    pub while_playing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Working,
    Stopping { kill_at: Duration },
    Killed,
}

/// The daemon's due and running jobs, and what holds them back.
#[derive(Debug)]
pub struct JobSchedule {
    rules: Rules,
    playing: BTreeMap<Id, Title>,
    played: Vec<Title>,
    all_paused: bool,
    /// The caches for which the opposite of `all_paused` holds.
    exceptions: BTreeSet<OsString>,
    search_at: Option<Duration>,
    is_searching: bool,
    due: Vec<Job>,
    /// The state hash of each cache's last finished or abandoned job, so that a failure is not
    /// retried in a loop.
    concluded: BTreeMap<OsString, Hash>,
    running: Option<(Job, Phase)>,
    /// How often a job has ended unfinished by itself since one last finished or was given up.
    failed_attempts: u8,
    machine_check_at: Option<Duration>,
    /// How long to wait after the next check that finds power or memory short.
    machine_check_interval: Duration,
    held: Option<Hold>,
}

impl JobSchedule {
    /// A schedule that begins with a search for due jobs, since anything may have changed while no
    /// daemon ran.
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            playing: BTreeMap::new(),
            played: Vec::new(),
            all_paused: false,
            exceptions: BTreeSet::new(),
            search_at: Some(rules.settle),
            is_searching: false,
            due: Vec::new(),
            concluded: BTreeMap::new(),
            running: None,
            failed_attempts: 0,
            machine_check_at: None,
            machine_check_interval: MACHINE_CHECK_INTERVAL,
            held: None,
        }
    }

    /// Takes note of an event. Call [`decide`](Self::decide) afterwards.
    pub fn observe(&mut self, event: Event, now: Duration) {
        match event {
            Event::DriverChanged => self.search_at = Some(now + self.rules.settle),
            Event::Playing(id, title) => drop(self.playing.insert(id, title)),
            Event::Left(id) => {
                let Some(title) = self.playing.remove(&id) else { return };
                self.played.retain(|known| known.cache != title.cache);
                self.played.push(title);
                self.search_at = Some(now + self.rules.settle);
            }
            Event::Pause(None, paused) => {
                (self.all_paused, self.exceptions) = (paused, BTreeSet::new());
            }
            Event::Pause(Some(cache), paused) if paused == self.all_paused => {
                self.exceptions.remove(&cache);
            }
            Event::Pause(Some(cache), _) => drop(self.exceptions.insert(cache)),
            Event::DueJobsFound(jobs) => (self.is_searching, self.due) = (false, jobs),
            Event::Ended { finished } => self.end(finished),
        }
        self.due.retain(|job| self.concluded.get(&job.title.cache) != Some(&job.state_hash));
    }

    fn end(&mut self, finished: bool) {
        let Some((job, phase)) = self.running.take() else { return };
        self.failed_attempts += u8::from(phase == Phase::Working);
        if finished || self.failed_attempts == MAX_ATTEMPTS {
            self.concluded.insert(job.title.cache, job.state_hash);
            (self.failed_attempts, self.machine_check_interval) = (0, MACHINE_CHECK_INTERVAL);
        }
    }

    /// What to do now. `other_work` is whether any command is in the queue. `machine_state` says
    /// whether power or memory holds jobs back.
    pub fn decide(
        &mut self,
        other_work: bool,
        machine_state: impl FnOnce() -> Option<Hold>,
        now: Duration,
    ) -> Vec<Decision> {
        let mut decisions = Vec::new();
        if !self.is_searching && self.search_at.take_if(|at| *at <= now).is_some() {
            self.is_searching = true;
            decisions.push(Decision::FindDueJobs(std::mem::take(&mut self.played)));
        }
        let is_clear = self.update_hold(other_work, machine_state, now);
        match &mut self.running {
            Some((_, phase @ Phase::Working)) if self.held.is_some() => {
                *phase = Phase::Stopping { kill_at: now + STOP_TIMEOUT };
                decisions.push(Decision::Stop);
            }
            Some((_, phase)) if matches!(*phase, Phase::Stopping { kill_at } if kill_at <= now) => {
                *phase = Phase::Killed;
                decisions.push(Decision::Kill);
            }
            None if is_clear => {
                self.running = self.next().map(|job| (job.clone(), Phase::Working));
                decisions.extend(self.next().cloned().map(Decision::Start));
            }
            _ => {}
        }
        decisions
    }

    /// Updates what holds jobs back. Returns true if power and memory were just checked and a job
    /// may start.
    fn update_hold(
        &mut self,
        other: bool,
        machine_state: impl FnOnce() -> Option<Hold>,
        now: Duration,
    ) -> bool {
        let has_work = self.running.is_some() || !self.due.is_empty();
        let hold = match self.next() {
            None if has_work || self.all_paused => Some(Hold::Paused),
            None => None,
            Some(_) if !self.playing.is_empty() && !self.rules.while_playing => Some(Hold::Playing),
            Some(_) => other.then_some(Hold::OtherWork),
        };
        if hold.is_some() || !has_work {
            (self.held, self.machine_check_at) = (hold, None);
            return false;
        }
        if self.machine_check_at.is_none() {
            (self.held, self.machine_check_at) = (None, Some(now + MACHINE_CHECK_INTERVAL));
        }
        if self.machine_check_at.is_some_and(|at| now < at) {
            return false;
        }
        self.held = machine_state();
        self.machine_check_at = Some(
            now + if self.held.is_some() {
                self.machine_check_interval
            } else {
                MACHINE_CHECK_INTERVAL
            },
        );
        if self.held.is_some() {
            self.machine_check_interval =
                MAX_MACHINE_CHECK_INTERVAL.min(self.machine_check_interval * 2);
        }
        self.held.is_none()
    }

    /// The running job or else the next one to start, unless its cache is paused.
    fn next(&self) -> Option<&Job> {
        let is_free = |it: &&Job| self.all_paused == self.exceptions.contains(&it.title.cache);
        match &self.running {
            Some((job, _)) => Some(job).filter(is_free),
            None => self.due.iter().find(is_free),
        }
    }

    /// When [`decide`](Self::decide) must be called even if nothing happens.
    pub fn deadline(&self) -> Option<Duration> {
        let kill_at = match self.running {
            Some((_, Phase::Stopping { kill_at })) => Some(kill_at),
            _ => None,
        };
        let search_at = self.search_at.filter(|_| !self.is_searching);
        [search_at, self.machine_check_at, kill_at].into_iter().flatten().min()
    }

    /// Whether a job's process, and so its workers, may still be running.
    pub fn job_runs(&self) -> bool {
        self.running.as_ref().is_some_and(|(_, phase)| *phase != Phase::Killed)
    }

    /// The fields of the daemon's overview that concern its own jobs.
    pub fn describe(&self) -> Overview {
        let running = self.running.as_ref().map(|(job, _)| job);
        let waiting = self.due.iter().filter(|&job| Some(job) != running);
        Overview {
            playing: self.playing.values().map(|title| title.name.clone()).collect(),
            looking: self.is_searching || self.search_at.is_some(),
            warming: running.map(|job| job.title.name.clone()),
            due: waiting.map(|job| job.title.name.clone()).collect(),
            held: self.held,
            ..Overview::default()
        }
    }
}

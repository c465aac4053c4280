//! Checking what a worker says, and turning it into an event for the scheduler.

use vkwarm_cache_format::KnownVariant;
use vkwarm_platform::memory::LimitGroup;
use vkwarm_protocol::worker::{FromWorker, Ready, Refusal};

use super::{RunningWorker, Supervisor};
use crate::{
    driver::probe,
    error::{Error, ProbeError, Result},
    schedule::{Event, Exit, WorkerId},
    stamp_difference,
    workers::WorkerOutput,
};

impl Supervisor<'_, '_> {
    pub(super) fn hear(&mut self, id: WorkerId, heard: WorkerOutput) -> Result<()> {
        let Some(seated) = self.workers.get_mut(&id) else { return Ok(()) };
        let greeted = std::mem::replace(&mut seated.greeted, true);
        let event = match heard {
            WorkerOutput::Exited(exit) => {
                self.workers.remove(&id);
                self.has_lost_a_worker |= exit != Exit::Clean;
                if exit == Exit::Killed && self.cgroup.as_mut().is_some_and(LimitGroup::take_kill) {
                    self.scheduler.observe(id, Event::OutOfMemory, self.now);
                }
                Event::Exited(exit)
            }
            WorkerOutput::Nonsense(what) => Event::Misbehaved(what),
            WorkerOutput::Message(FromWorker::Hello(version)) if !greeted => {
                return Ok(probe::greeting(version)?);
            }
            WorkerOutput::Message(FromWorker::Ready(ready)) if self.scheduler.is_starting(id) => {
                self.admit(id, *ready)?;
                self.measure_memory();
                self.obey_control();
                Event::Ready
            }
            WorkerOutput::Message(FromWorker::Refused(refusal)) => {
                return self.refused(id, refusal);
            }
            WorkerOutput::Message(FromWorker::Started(identity)) => Event::Started(identity),
            WorkerOutput::Message(FromWorker::Done(done)) => Event::Done(done),
            WorkerOutput::Message(FromWorker::Hello(_) | FromWorker::Ready(_)) => {
                Event::Misbehaved("spoke out of turn".into())
            }
        };
        self.scheduler.observe(id, event, self.now);
        Ok(())
    }

    /// Checks that a new worker has the run's driver and its lane's variant.
    fn admit(&mut self, id: WorkerId, ready: Ready) -> Result<()> {
        let RunningWorker { worker, lane, .. } =
            self.workers.get_mut(&id).expect("it has just spoken");
        let (lane, driver, variant) = (*lane, &mut *self.driver, ready.variant.id());
        let stamp = driver.stamp().clone();
        let seen = stamp_difference::without_options(&ready.variant.seen, &stamp);
        if let Some(difference) = [&ready.stamp, &seen]
            .into_iter()
            .find_map(|it| stamp_difference::difference(&stamp, it))
        {
            return Err(Error::StampChanged(difference));
        }
        if self.work.variant(lane).is_some_and(|known| known != variant) {
            return Err(Error::StampChanged("the same profile gave another global key".into()));
        }
        driver.remembered = false;
        driver.learn_variant(&self.work.plan.lanes[lane].profile, ready.variant.clone());
        if let Some(part) = &mut worker.part {
            self.work
                .save_variant(KnownVariant { variant: ready.variant.clone(), stamp: stamp.id() });
            // A part that is gone was that of a worker that has died since, and held nothing.
            part.assign(variant).or_else(|e| if part.path().exists() { Err(e) } else { Ok(()) })?;
        }
        if self.work.variant(lane).is_none() {
            self.list(lane, ready.variant)?;
        }
        Ok(())
    }

    fn refused(&mut self, id: WorkerId, refusal: Refusal) -> Result<()> {
        let lane = self.workers[&id].lane;
        match refusal {
            Refusal::Storage(why) => return Err(Error::WorkerStorage(why)),
            // The driver makes plain devices, so this profile need not cost the others their turn.
            Refusal::NoDevice(why)
                if self.work.plan.lanes.len() > 1 && self.scheduler.is_starting(id) =>
            {
                if self.scheduler.is_open(lane) {
                    let left = self.scheduler.withdraw(lane, |_| true);
                    self.scheduler.list(lane, []);
                    self.work.abandon(lane, &left, &why);
                }
            }
            Refusal::NoDevice(why) => self.scheduler.observe(
                id,
                Event::Misbehaved(format!("got no device: {why}")),
                self.now,
            ),
            other => return Err(ProbeError::Refused(other).into()),
        }
        Ok(())
    }
}

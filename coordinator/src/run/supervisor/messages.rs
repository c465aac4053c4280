//! Checking what a worker says, and turning it into an event for the scheduler.

use vkwarm_cache_format::KnownVariant;
use vkwarm_platform::memory::LimitGroup;
use vkwarm_protocol::worker::{FromWorker, Ready, Refusal};

use super::{RunningWorker, Supervisor};
use crate::{
    driver::probe,
    error::{Error, ProbeError, Result},
    notice::Notice,
    schedule::{Event, Exit, WorkerId},
    stamp_difference,
    workers::WorkerOutput,
};

impl Supervisor<'_, '_> {
    /// Checks one output of worker `id`, and passes it to the scheduler as an event.
    pub(super) fn handle_output(&mut self, id: WorkerId, output: WorkerOutput) -> Result<()> {
        let Some(running) = self.workers.get_mut(&id) else { return Ok(()) };
        let has_sent_hello = std::mem::replace(&mut running.has_sent_hello, true);
        let event = match output {
            WorkerOutput::Exited(exit) => {
                self.workers.remove(&id);
                self.has_lost_a_worker |= exit != Exit::Clean;
                if exit == Exit::Killed && self.cgroup.as_mut().is_some_and(LimitGroup::take_kill) {
                    self.scheduler.observe(id, Event::OutOfMemory, self.now);
                }
                Event::Exited(exit)
            }
            WorkerOutput::Malformed(what) => Event::Misbehaved(what),
            WorkerOutput::Message(FromWorker::Hello(version)) if !has_sent_hello => {
                return Ok(probe::check_version(version)?);
            }
            WorkerOutput::Message(FromWorker::Ready(ready)) if self.scheduler.is_starting(id) => {
                self.check_ready(id, *ready)?;
                self.measure_memory();
                self.apply_control();
                Event::Ready
            }
            WorkerOutput::Message(FromWorker::Refused(refusal)) => {
                return self.handle_refusal(id, refusal);
            }
            WorkerOutput::Message(FromWorker::Started(identity)) => Event::Started(identity),
            WorkerOutput::Message(FromWorker::Done(done)) => Event::Done(done),
            WorkerOutput::Message(FromWorker::Description(piece)) if self.work.task.describes() => {
                match self.work.descriptions.add(piece, &self.work.plan.pipelines) {
                    Ok(()) => return Ok(()),
                    Err(what) => Event::Misbehaved(what),
                }
            }
            WorkerOutput::Message(
                FromWorker::Hello(_) | FromWorker::Ready(_) | FromWorker::Description(_),
            ) => Event::Misbehaved("spoke out of turn".into()),
        };
        self.scheduler.observe(id, event, self.now);
        Ok(())
    }

    /// Checks that a new worker has the run's driver and its lane's variant.
    fn check_ready(&mut self, id: WorkerId, ready: Ready) -> Result<()> {
        let RunningWorker { worker, lane, .. } =
            self.workers.get_mut(&id).expect("the worker has just sent a message");
        let (lane, driver, variant) = (*lane, &mut *self.driver, ready.variant.id());
        let stamp = driver.stamp().clone();
        let seen = stamp_difference::without_options(&ready.variant.seen, &stamp);
        if let Some(difference) = [&ready.stamp, &seen]
            .into_iter()
            .find_map(|it| stamp_difference::difference(&stamp, it))
        {
            return Err(Error::StampChanged(difference));
        }
        // A worker that describes has a feature more than the profile and no disk cache, either of
        // which may change its variant.
        if !self.work.task.describes() {
            if self.work.variant(lane).is_some_and(|known| known != variant) {
                return Err(Error::StampChanged("the same profile gave another global key".into()));
            }
            driver.learn_variant(&self.work.plan.lanes[lane].profile, ready.variant.clone());
        }
        driver.remembered = false;
        if self.setting.options.waits_for_debugger {
            self.setting.context.notify(Notice::WaitingForDebugger(worker.process.id()));
        }
        if let Some(part) = &mut worker.part {
            self.work
                .save_variant(KnownVariant { variant: ready.variant.clone(), stamp: stamp.id() });
            // If the part file is gone, its worker has died since, and the file held no result.
            part.assign(variant).or_else(|e| if part.path().exists() { Err(e) } else { Ok(()) })?;
        }
        if self.work.variant(lane).is_none() {
            self.list(lane, ready.variant)?;
        }
        Ok(())
    }

    /// Handles a worker's refusal to work, which fails its lane, the worker or the whole run.
    fn handle_refusal(&mut self, id: WorkerId, refusal: Refusal) -> Result<()> {
        let lane = self.workers[&id].lane;
        match refusal {
            Refusal::Storage(why) => return Err(Error::WorkerStorage(why)),
            // The driver does make a device for the default profile, so only this lane fails and
            // the others go on.
            Refusal::NoDevice(why)
                if self.work.plan.lanes.len() > 1 && self.scheduler.is_starting(id) =>
            {
                if self.scheduler.is_open(lane) {
                    let left = self.scheduler.withdraw(lane, |_| true);
                    self.scheduler.list(lane, []);
                    self.work.fail_lane(lane, &left, &why);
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

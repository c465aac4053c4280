//! A worker on a driver that misbehaves.

use std::{fs, net::Shutdown, os::unix::process::ExitStatusExt};

use vkwarm_cache_format::{Outcome, Problem};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_protocol::worker::{Finding, Refusal, Task, ToWorker};
use vkwarm_tests::eventually;

use crate::harness::Fixture;

const ERROR_OUT_OF_HOST_MEMORY: i32 = -1;

fn in_pipelines(effect: Effect) -> Fault {
    Fault::new(Point::Pipeline, effect)
}

#[test]
fn a_crash_names_its_item_first_and_keeps_finished_results() {
    let fixture =
        Fixture::with_faults(&[in_pipelines(Effect::Crash).on_constant(7).schedule("10")]);
    let (good, bad) = (fixture.add(1), fixture.add(7));
    let (mut worker, ready) = fixture.ready(Task::Compile);
    assert_eq!(worker.work_on(good).finding, Finding::Good);
    worker.begin(bad);
    assert_eq!(worker.receive(), None);
    let exit = worker.exit();
    assert_eq!((exit.signal(), exit.core_dumped()), (Some(libc::SIGSEGV), false));
    assert_eq!(
        fixture.merged().outcome(ready.variant.id(), good).unwrap(),
        Some(Outcome::Compiled)
    );
    assert_eq!(fixture.run(Task::Compile, &[bad]), [Finding::Good]);
}

#[test]
fn a_driver_that_exits_takes_only_the_worker_with_it() {
    let fixture = Fixture::with_faults(&[in_pipelines(Effect::Exit(42)).on_entry_point("main")]);
    let (mut worker, _) = fixture.ready(Task::Compile);
    worker.begin(fixture.add(1));
    assert_eq!((worker.receive(), worker.exit().code()), (None, Some(42)));
}

#[test]
fn an_error_fails_one_item_and_is_named() {
    let fixture =
        Fixture::with_faults(&[in_pipelines(Effect::Error(ERROR_OUT_OF_HOST_MEMORY)).on_call(1)]);
    let reason = "vkCreateComputePipelines returned ERROR_OUT_OF_HOST_MEMORY".into();
    let findings = fixture.run(Task::Compile, &[fixture.add(1), fixture.add(2)]);
    assert_eq!(findings, [Finding::Problem(Problem::Failed, reason), Finding::Good]);
}

#[test]
fn a_device_that_cannot_be_made_is_refused() {
    let fault = Fault::new(Point::CreateDevice, Effect::Error(ERROR_OUT_OF_HOST_MEMORY));
    assert!(matches!(Fixture::with_faults(&[fault]).refusal(), Refusal::NoDevice(_)));
}

#[test]
fn a_result_with_a_dictionary_is_not_stored() {
    let fixture = Fixture::with_faults(&[in_pipelines(Effect::Dictionary).on_constant(2)]);
    let items = [fixture.add(1), fixture.add(2), fixture.add(3)];
    let findings = fixture.run(Task::Compile, &items);
    assert_eq!(findings, [Finding::Good, Finding::Dictionary, Finding::Dictionary]);
    let (cache, variant) = (fixture.merged(), fixture.probe().variant.id());
    let stored = items.map(|item| cache.outcome(variant, item).unwrap().is_some());
    assert_eq!(stored, [true, false, false]);
}

#[test]
fn a_changed_driver_gives_another_stamp() {
    let fixture =
        Fixture::with_faults(&[Fault::new(Point::Process, Effect::ChangeStamp).schedule("001")]);
    let [first, second, third, fourth] = [(); 4].map(|()| fixture.probe().stamp);
    assert!(first == second && second != third && third == fourth);
}

#[test]
fn nothing_done_to_the_standard_streams_disturbs_the_protocol() {
    let faults = [in_pipelines(Effect::Flood(1 << 20)), in_pipelines(Effect::CloseStreams)];
    let fixture = Fixture::with_faults(&faults);
    let (worker, _) = fixture.ready(Task::Compile);
    for constant in 0..3 {
        assert_eq!(worker.work_on(fixture.add(constant)).finding, Finding::Good);
    }
    assert!(worker.finish().len() > 1 << 20);
}

#[test]
fn nonsense_on_the_socket_is_not_taken_for_a_message() {
    let fixture = Fixture::with_faults(&[in_pipelines(Effect::Nonsense(vec![0xff; 64]))]);
    let (worker, _) = fixture.ready(Task::Compile);
    worker.begin(fixture.add(1));
    assert!(worker.try_receive().is_err());
}

#[test]
fn a_leak_can_be_seen_from_outside() {
    let fixture = Fixture::with_faults(&[in_pipelines(Effect::Leak(32 << 20))]);
    let (worker, _) = fixture.ready(Task::Compile);
    let resident = || {
        let figures = fs::read_to_string(worker.proc("statm")).unwrap();
        figures.split(' ').nth(1).unwrap().parse::<usize>().unwrap() * rustix::param::page_size()
    };
    let before = resident();
    worker.work_on(fixture.add(1));
    assert!(resident() > before + (30 << 20));
}

#[test]
fn a_hung_worker_exits_when_its_coordinator_goes() {
    for point in [Point::CreateDevice, Point::Pipeline, Point::DestroyDevice] {
        let mut fixture =
            Fixture::with_faults(&[Effect::Flood(1), Effect::Hang].map(|it| Fault::new(point, it)));
        fixture.start.threads = 2;
        // On the other back ends, a worker does not wait to destroy its device.
        fixture.start.backend = Some(vkwarm_cache_format::Backend::DriverCache);
        let items = [fixture.add(1), fixture.add(2), fixture.add(3)];
        let mut worker = fixture.launch(Task::Compile);
        items.into_iter().for_each(|item| worker.send(ToWorker::Item(item)));
        worker.send(ToWorker::Finish);
        let hung = if point == Point::Pipeline { 2 } else { 1 };
        eventually("every thread hangs", || worker.output().len() >= hung);
        worker.socket.shutdown(Shutdown::Both).unwrap();
        assert_eq!(worker.exit().code(), Some(1), "{point:?}");
    }
}

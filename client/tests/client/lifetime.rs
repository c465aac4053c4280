//! A session's processes last as long as it does, and no longer.

use std::{fs, num::NonZeroU16, process, thread, time::Duration};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use vkwarm_client::{Pace, Session, State};
use vkwarm_test_program::{
    Setup,
    shaders::{HEAVY, LIGHT},
};
use vkwarm_tests::{Driver, Machine, Run, eventually};

use crate::engine::{Engine, again, children, compile_all, inside, role, state_of, status};

const MANY: u32 = 2000;

/// Pauses `session` in the middle of long work, and returns its companion and workers.
fn paused_at_work(engine: &Engine, session: &Session) -> Vec<u32> {
    let before = session.progress().unwrap().done;
    engine.hand_over(session, HEAVY, 0..MANY);
    session.compile(Pace::Loading, NonZeroU16::new(1)).unwrap();
    eventually("one is compiled", || session.progress().unwrap().done > before);
    session.pause().unwrap();
    let [companion] = children(process::id())[..] else { panic!("a session has one companion") };
    let workers = children(companion);
    assert!(!workers.is_empty());
    eventually("the workers stop", || workers.iter().all(|&id| state_of(id) == Some('T')));
    [companion].into_iter().chain(workers).collect()
}

#[test]
fn a_session_outlives_the_thread_that_opened_it_and_nothing_outlives_the_session() {
    let machine = inside(Driver::Radv25, || {
        let engine = Engine::new(Setup::default());
        let session = thread::scope(|scope| scope.spawn(|| engine.open("game")).join().unwrap());
        engine.hand_over(&session, LIGHT, 0..1);
        assert_eq!(compile_all(&session).state, State::Done);
        let processes = paused_at_work(&engine, &session);
        drop(session);
        assert_eq!(children(process::id()), [0; 0]);
        assert!(processes.into_iter().all(|id| state_of(id).is_none()));
    });
    let Some(machine) = machine else { return };
    let ready = status(&machine, "--app", "game")["stamps"][0]["ready"].as_u64().unwrap();
    assert!((1..MANY.into()).contains(&ready), "{ready}");
}

#[test]
fn a_fork_that_drops_its_copy_of_a_session_ends_nothing() {
    inside(Driver::Radv25, || {
        let engine = Engine::new(Setup::default());
        let session = engine.open("game");
        let fork = unsafe { libc::fork() };
        if fork == 0 {
            drop(session);
            unsafe { libc::_exit(0) };
        }
        let ended = waitpid(Pid::from_raw(fork), WaitOptions::empty()).unwrap().unwrap();
        assert_eq!(ended.1.exit_status(), Some(0));
        engine.hand_over(&session, LIGHT, 0..2);
        assert_eq!(compile_all(&session).done, 2);
    });
}

#[test]
fn nothing_outlives_a_killed_program_even_if_its_fork_keeps_the_socket() {
    if role().is_some() {
        let engine = Engine::new(Setup::default());
        let session = engine.open("game");
        let processes = paused_at_work(&engine, &session);
        let fork = unsafe { libc::fork() };
        if fork == 0 {
            unsafe { libc::_exit(libc::sleep(90) as i32) };
        }
        fs::write("processes", serde_json::to_vec(&(fork, processes)).unwrap()).unwrap();
        kill_process(rustix::process::getpid(), Signal::KILL).unwrap();
        return thread::sleep(Duration::MAX);
    }
    let machine = Machine::new(Driver::Radv25);
    let ran = again(&machine, "engine").start().wait();
    let listed = fs::read(machine.path("processes")).unwrap_or_else(|_| panic!("{ran:?}"));
    let (fork, processes): (i32, Vec<u32>) = serde_json::from_slice(&listed).unwrap();
    eventually("they end", || processes.iter().all(|&id| state_of(id).is_none()));
    kill_process(Pid::from_raw(fork).unwrap(), Signal::KILL).unwrap();
    let status = status(&machine, "--app", "game");
    assert_eq!((&status["pipelines"], &status["launches"]), (&MANY.into(), &1.into()));
}
